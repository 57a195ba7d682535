// Plotly's script is several megabytes, so it is fetched when the first chart comes into view.
(() => {
  let library;
  const load = (src) =>
    (library ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })),
    ));

  const draw = async (box) => {
    const [data, script] = box.querySelectorAll("a");
    const [figure] = await Promise.all([fetch(data.href).then((r) => r.json()), load(script.href)]);
    const { width, ...layout } = figure.layout ?? {};
    box.replaceChildren();
    await Plotly.newPlot(box, { ...figure, layout, config: { ...figure.config, responsive: true } });
  };

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        watcher.unobserve(target);
        draw(target);
      }
    },
    { rootMargin: "200px" },
  );
  document.querySelectorAll(".pp-plotly").forEach((box) => watcher.observe(box));
})();
