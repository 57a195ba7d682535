// Turns the still picture of a <pp-scene> into a view that the reader can turn and zoom.
// It draws on a plain canvas, so it needs no graphics card and a page may hold any number.
(() => {
  // Jupyter repeats this script with every output.
  if (customElements.get("pp-scene")) return;

  const HINT = "Drag to turn";
  const KEYS = "Arrow keys turn, plus and minus zoom, 0 resets.";
  const LIGHT = [-0.3, 0.4, 0.866];
  const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
  const numbers = (text) => (text ? Float32Array.from(text.trim().split(/\s+/)) : []);

  function add(parent, tag, attributes = {}, text = "") {
    const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
    const element = parent.appendChild(document.createElementNS(space, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  }

  // Rows: the directions right, up and towards the reader.
  function rotation({ turn, tilt }) {
    const [c, s, ct, st] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
    return [[c, -s, 0], [s * st, c * st, ct], [-s * ct, -c * ct, st]];
  }

  // Each vertex in pixels: across, down, and towards the reader.
  function project(vertices, view, width, height) {
    const [right, up, near] = rotation(view);
    const scale = Math.min(width, height) * 0.48 * view.zoom;
    const seen = new Float32Array(vertices.length);
    for (let i = 0; i < vertices.length; i += 3) {
      const x = vertices[i] * scale, y = vertices[i + 1] * scale, z = vertices[i + 2] * scale;
      seen[i] = width / 2 + right[0] * x + right[1] * y;
      seen[i + 1] = height / 2 - up[0] * x - up[1] * y - up[2] * z;
      seen[i + 2] = near[0] * x + near[1] * y + near[2] * z;
    }
    return { seen, scale };
  }

  // Pixels, with the depth and the owner of the nearest thing drawn on each.
  class Frame {
    constructor(width, height) {
      Object.assign(this, { width, height, image: new ImageData(width, height) });
      this.depths = new Float32Array(width * height).fill(-Infinity);
      this.owners = new Int32Array(width * height).fill(-1);
    }

    put(pixel, depth, red, green, blue) {
      const data = this.image.data;
      this.depths[pixel] = depth;
      data[4 * pixel] = 255 * red;
      data[4 * pixel + 1] = 255 * green;
      data[4 * pixel + 2] = 255 * blue;
      data[4 * pixel + 3] = 255;
    }
  }

  function drawDots(frame, model, { seen, scale }, density) {
    const { width, height, depths, owners } = frame;
    const { colors, groups, hidden, coloredBy } = model;
    const count = seen.length / 3;
    const size = clamp(110 / Math.sqrt(count), 1.2, 4) * density;
    for (let i = 0; i < count; i++) {
      if (hidden.has(groups[i])) continue;
      const x = seen[3 * i], y = seen[3 * i + 1], z = seen[3 * i + 2];
      const radius = size * (1 + z / scale / 4);
      const c = 3 * (coloredBy === "label" ? groups[i] : coloredBy === "vertex" ? i : 0);
      for (let py = Math.max(0, Math.ceil(y - radius)); py <= y + radius && py < height; py++) {
        for (let px = Math.max(0, Math.ceil(x - radius)); px <= x + radius && px < width; px++) {
          const out = ((px - x) ** 2 + (py - y) ** 2) / radius ** 2;
          const pixel = py * width + px;
          if (out > 1 || z <= depths[pixel]) continue;
          // A darker rim keeps overlapping dots apart.
          const light = 1 - 0.3 * out * out;
          frame.put(pixel, z, colors[c] * light, colors[c + 1] * light, colors[c + 2] * light);
          owners[pixel] = i;
        }
      }
    }
  }

  function drawTriangles(frame, { faces, colors, coloredBy }, { seen }) {
    const { width, height, depths } = frame;
    const byVertex = coloredBy === "vertex";
    for (let f = 0; f < faces.length; f += 3) {
      const a = 3 * faces[f], b = 3 * faces[f + 1], c = 3 * faces[f + 2];
      const x = seen[a], y = seen[a + 1], z = seen[a + 2];
      const bx = seen[b] - x, by = seen[b + 1] - y, bz = seen[b + 2] - z;
      const cx = seen[c] - x, cy = seen[c + 1] - y, cz = seen[c + 2] - z;
      const nx = by * cz - bz * cy, ny = bz * cx - bx * cz, area = bx * cy - by * cx;
      if (!area) continue;
      const facing = nx * LIGHT[0] - ny * LIGHT[1] + area * LIGHT[2];
      const light = 0.4 + (0.6 * Math.abs(facing)) / Math.sqrt(nx * nx + ny * ny + area * area);
      const own = coloredBy === "face" ? f : 0;
      const ca = byVertex ? a : own, cb = byVertex ? b : own, cc = byVertex ? c : own;
      const left = Math.max(0, Math.ceil(x + Math.min(0, bx, cx)));
      const right = Math.min(width - 1, x + Math.max(0, bx, cx));
      const bottom = Math.min(height - 1, y + Math.max(0, by, cy));
      for (let py = Math.max(0, Math.ceil(y + Math.min(0, by, cy))); py <= bottom; py++) {
        for (let px = left; px <= right; px++) {
          // How much of each corner is in this pixel. The margin closes seams.
          const v = ((px - x) * cy - (py - y) * cx) / area;
          const w = ((py - y) * bx - (px - x) * by) / area;
          const u = 1 - v - w;
          if (u < -1e-5 || v < -1e-5 || w < -1e-5) continue;
          const pixel = py * width + px, depth = z + v * bz + w * cz;
          if (depth <= depths[pixel]) continue;
          frame.put(
            pixel,
            depth,
            light * (u * colors[ca] + v * colors[cb] + w * colors[cc]),
            light * (u * colors[ca + 1] + v * colors[cb + 1] + w * colors[cc + 1]),
            light * (u * colors[ca + 2] + v * colors[cb + 2] + w * colors[cc + 2]),
          );
        }
      }
    }
  }

  class Viewer {
    constructor(scene) {
      const data = scene.dataset;
      this.model = {
        vertices: numbers(data.vertices),
        faces: Uint32Array.from(numbers(data.faces)),
        colors: numbers(data.colors),
        groups: numbers(data.groups),
        coloredBy: data.coloredBy,
        hidden: new Set(),
      };
      this.names = JSON.parse(data.names ?? "[]");
      const [turn, tilt] = numbers(data.view);
      this.home = { turn, tilt, zoom: 1 };
      this.view = this.home;
      this.pointers = new Map();

      const still = scene.querySelector("img");
      const stage = add(scene, "div", { class: "pp-scene-stage", "data-prevent-swipe": "" });
      still.replaceWith(stage);
      const label = `${still.alt.replace(/\.$/, "")}. ${KEYS}`;
      this.canvas = add(stage, "canvas", { tabindex: 0, role: "application", "aria-label": label });
      this.status = add(stage, "div", { role: "status" }, HINT);
      const triad = add(stage, "svg", { viewBox: "-50 -55 100 100", "aria-hidden": true });
      this.axes = JSON.parse(data.axes).map((name) => [
        add(triad, "line"),
        add(triad, "text", {}, name),
      ]);
      this.addControls(stage);
      this.addLegend(scene);
      this.listen();
      new ResizeObserver(() => this.redraw()).observe(stage);
    }

    addControls(stage) {
      const controls = add(stage, "div", { class: "pp-scene-controls" });
      for (const [sign, title, action] of [
        ["+", "Zoom in", () => this.move(0, 0, 1.25)],
        ["−", "Zoom out", () => this.move(0, 0, 0.8)],
        ["↺", "Reset the view", () => this.reset()],
      ]) {
        const attributes = { type: "button", title, "aria-label": title };
        add(controls, "button", attributes, sign).onclick = action;
      }
    }

    addLegend(scene) {
      const { hidden } = this.model;
      this.labels = [...scene.querySelectorAll(".pp-scene-legend li")].map((item, group) => {
        const content = [...item.childNodes];
        const button = add(item, "button", { type: "button", "aria-pressed": true });
        button.append(...content);
        button.onclick = () => {
          if (!hidden.delete(group)) hidden.add(group);
          button.setAttribute("aria-pressed", !hidden.has(group));
          this.redraw();
        };
        return button.textContent;
      });
    }

    listen() {
      const { canvas, pointers } = this;
      canvas.onpointerdown = (event) => {
        canvas.setPointerCapture(event.pointerId);
        canvas.focus({ preventScroll: true });
        pointers.set(event.pointerId, event);
        this.describe(event);
      };
      canvas.onpointerup = canvas.onpointercancel = (event) => {
        pointers.delete(event.pointerId);
        this.redraw();
      };
      canvas.onpointermove = (event) => {
        const last = pointers.get(event.pointerId);
        if (!last) return this.describe(event);
        pointers.set(event.pointerId, event);
        const other = [...pointers.values()].find((pointer) => pointer !== event);
        if (!other) return this.move((event.x - last.x) / 120, (event.y - last.y) / 120, 1);
        const gap = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
        this.move(0, 0, gap(event) / gap(last));
      };
      // The wheel scrolls the page until the reader has chosen the scene. A pinch holds Ctrl.
      canvas.onwheel = (event) => {
        if (!event.ctrlKey && document.activeElement !== canvas) return;
        event.preventDefault();
        this.move(0, 0, Math.exp(-clamp(event.deltaY, -20, 20) / 100));
      };
      canvas.onkeydown = (event) => {
        const step = {
          ArrowLeft: [-0.15, 0, 1], ArrowRight: [0.15, 0, 1],
          ArrowUp: [0, -0.15, 1], ArrowDown: [0, 0.15, 1],
          "+": [0, 0, 1.25], "=": [0, 0, 1.25], "-": [0, 0, 0.8],
        }[event.key];
        if (event.ctrlKey || event.metaKey || event.altKey || !(step || event.key === "0")) return;
        event.preventDefault();
        // Slides and notebooks have their own uses for these keys.
        event.stopPropagation();
        if (step) this.move(...step);
        else this.reset();
      };
    }

    describe({ offsetX, offsetY }) {
      if (!this.frame) return;
      const { width, owners } = this.frame;
      const density = width / this.canvas.clientWidth;
      const point = owners[Math.round(offsetY * density) * width + Math.round(offsetX * density)];
      const words = [this.names[point], this.labels[this.model.groups[point]]];
      const text = words.filter(Boolean).join(" · ");
      if (text || this.status.textContent !== HINT) this.status.textContent = text;
    }

    move(across, down, factor) {
      const { turn, tilt, zoom } = this.view;
      this.view = {
        turn: turn + across,
        tilt: clamp(tilt + down, -Math.PI / 2, Math.PI / 2),
        zoom: clamp(zoom * factor, 0.4, 12),
      };
      this.status.textContent = "";
      this.redraw();
    }

    reset() {
      this.view = this.home;
      this.redraw();
    }

    redraw() {
      this.waiting ||= requestAnimationFrame(() => {
        this.waiting = 0;
        this.draw();
      });
    }

    draw() {
      const { canvas, model, view } = this;
      // Coarse while it is dragged, and fine at rest.
      const density = this.pointers.size ? 1 : 2;
      const [width, height] = [canvas.clientWidth * density, canvas.clientHeight * density];
      if (!width || !height) return;
      this.frame = new Frame(width, height);
      const paint = model.faces.length ? drawTriangles : drawDots;
      paint(this.frame, model, project(model.vertices, view, width, height), density);
      Object.assign(canvas, { width, height }).getContext("2d").putImageData(this.frame.image, 0, 0);

      const [right, up] = rotation(view);
      this.axes.forEach(([line, text], axis) => {
        line.setAttribute("x2", 26 * right[axis]);
        line.setAttribute("y2", -26 * up[axis]);
        text.setAttribute("x", 30 * right[axis]);
        text.setAttribute("y", -35 * up[axis]);
        const anchor = right[axis] > 0.3 ? "start" : right[axis] < -0.3 ? "end" : "middle";
        text.setAttribute("text-anchor", anchor);
      });
    }
  }

  const inView = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      inView.unobserve(target);
      const start = () => target.querySelector("canvas") || new Viewer(target);
      // While the page is loading, the scene's picture and legend may be yet to come.
      if (document.readyState === "loading") addEventListener("DOMContentLoaded", start);
      else start();
    }
  });

  customElements.define(
    "pp-scene",
    class extends HTMLElement {
      connectedCallback() {
        inView.observe(this);
      }
    },
  );
})();
