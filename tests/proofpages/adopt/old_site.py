"""A Project Pages site with everything that the template offers, typed as its users type."""

import base64
import io
import json

from PIL import Image


def picture(colour):
    file = io.BytesIO()
    Image.new("RGB", (240, 120), colour).save(file, "PNG")
    return file.getvalue()


PLOT = picture("teal")
PLOT_64 = base64.b64encode(PLOT).decode()
# If any old code ran, it would leave this file behind.
TRAP = 'open("RAN", "w")'

CONFIG = """\
title: "Grain Lab: notes"
description: Grains & their boundaries
url: "http://lab.example.org"
baseurl: "/notes"
header-img: img/home-bg.png
logo: /notes/img/logo.png
github_username:  example-lab
project_repository: notes
disqus_shortname: grain-lab
g-analytics: UA-1-1
markdown: kramdown
permalink: pretty
paginate: 10
exclude: ["README.md", "scripts"]
defaults:
  - scope: {path: "projects", type: "pages"}
    values: {layout: "project", header-img: "img/home-bg.png"}
"""

MEMBERS = """\
- name: Author (Middle) One
  role:\tStudent
  img: /notes/img/members/one.png
  github: author-one
  url: https://one.example.org
  bio: Works on <b>grains</b> of size $d_0$.
  visible: true

- name: AUTHOR TWO
  role: Guide
  visible: true

- name: Author Three
  visible: false
"""

POST = r"""---
layout:     post
title:      Grain growth
author:     Author One
tags: <TAB><TAB>grains growth
subtitle:  <TAB>How grains coarsen
category:  project1
header-img: img/home-bg.png
visualworkflow: true
references:
  - title: A review
    url: https://example.org/review
  - https://example.org/data
---
<!-- Start Writing Below in Markdown -->
{% if page.visualworkflow == true %}
   {% include workflow.html %}
{% endif %}

Grains of size $d\_0$ grow as $$d^2 = d_0^2 + kt$$, for $5 or $6 a sample \[1\].[^cost]

# Contents

* TOC
{:toc}

# Théorie & practice

$$
\begin{align}
v &= M \gamma \kappa \label{eq:speed} \\
- p &= 2\gamma / r
\end{align}
$$

By \eqref{eq:speed}, see [the theory](#théorie--practice) and [what follows](http://lab.example.org/notes/project1/2018/04/12/Saved-Notebook/#Load-the-data).

<center>

<TAB><img src= "{{ "/img/My Grains.png " | prepend: site.baseurl }}" style="width: 60%">

<TAB><em>Figure 1: grains of size $d_0$</em>
</center>

## Code

1. Measure:
   {% highlight python %}
   def area(grain):
       return <TRAP>
   {% endhighlight %}
2. Repeat
  * twice

```{python}
<TRAP>
```

Write `{python} <TRAP>` or {% raw %}`{{ page.title }}`{% endraw %}; ask [@someone] about @fig-1.

{% include note.html text="Etch first." %}

| Sample | Size |
| A | 3 |

![Lost picture]({{ site.baseurl }}/img/My Grain.png)

A typo: $\frack{1}{2}$. {% youtube abc %}

[^cost]: In ~~2017~~ 2018.
""".replace("<TAB>", "\t").replace("<TRAP>", TRAP)

MATLAB = f"""---
layout: post
title: Published from MATLAB
author: Guest Writer
---
<!--
This HTML was auto-generated from MATLAB code.
-->
<div class="content"><h1>Statistics<a name="1"></a></h1>
<pre class="codeinput">x = rand(3);  <span class="comment">% costs $5, or $x_1$</span>

    disp(x)
</pre>
{{% highlight matlab %}}
plot(x)
{{% endhighlight %}}
<img src="data:image/png;base64,{PLOT_64}" />
</div>
"""

SLIDES = """\
---
layout:     \tslide
title:     \t\tA talk
author:     \tAuthor Two
theme:\t\tnight # default/beige/night
trans:\t\tcube
horizontal:\t</section></section><section markdown="1"><section markdown="1">
vertical:\t\t</section><section markdown="1">
---
<section markdown="1" data-background="/notes/img/home-bg.png"><section markdown="1">
## {{ page.title }}

<hr>

#### {{ page.author }}

#### {{ page.date | | date: "%I %M %p ,%a, %b %d %Y"}}

{{ page.horizontal }}
<!-- Start Writing Below in Markdown -->

# First

## Still the first

---

$$ A = \\pi r^2 $$

{{ page.vertical }}

## Below the first

{% highlight python %}
print("below")
{% endhighlight %}

{{ page.horizontal }}

No heading, and `<section>` as text.

{{ page.horizontal }}

<embed src="/notes/2018/04/15/Clusters/" width="100%">

{{ page.horizontal }}

# [Print]({{ site.url }}{{ site.baseurl }}{{ page.url }}/?print-pdf#)

# [Back]({{ site.url }}{{ site.baseurl }})

</section></section>
"""


def cell(kind, source, *outputs):
    extra = {"outputs": list(outputs), "execution_count": 1} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source.splitlines(True), **extra}


def shown(data):
    return {"output_type": "display_data", "metadata": {}, "data": data}


NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 2,
    "metadata": {"language_info": {"name": "python"}},
    "cells": [
        cell("markdown", "# Load the data\n\nWith {{ no Liquid }} and $x_i$."),
        cell(
            "code",
            f"{TRAP}\nprint(total)",
            {"output_type": "stream", "name": "stdout", "text": ["10%\r100%\n", "<b>total"]},
            {"output_type": "stream", "name": "stdout", "text": [" ``` \x1b[31m42\x1b[0m\n"]},
            shown({"image/png": PLOT_64 + "\n", "text/plain": ["<Figure>"]}),
            shown({"text/html": ["<table>\n", "  <tr><td>7.5</td></tr>\n", "</table>"]}),
        ),
        cell("code", "slider", shown({"application/vnd.jupyter.widget-view+json": {}})),
    ],
}

POINTS = {
    "points": [{"x": str(n), "y": str(n % 3), "z": str(n % 2), "cid": n % 2} for n in range(9)]
}
MESH = """\
ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 2
property list uchar int vertex_indices
end_header
0 0 0
1 0 0
0 1 0
0 0 1
3 0 1 2
3 0 1 3
"""

FILES = {
    "_config.yml": CONFIG,
    "_data/members.yml": MEMBERS,
    "_data/saved.json": json.dumps(NOTEBOOK),
    "_data/unused.yml": "a: 1\n",
    "_includes/note.html": '<div class="note">Note: {{ include.text }}</div>\n',
    "_includes/workflow.html": "<script>mermaid.initialize()</script>\n",
    "_layouts/post.html": "{{ content }}\n",
    "_posts/2018-04-11-Grain-Growth.markdown": POST,
    "_posts/2018-04-12-Saved-Notebook.md": (
        "---\nlayout: notebook\ntitle: A saved notebook\nauthor: A. One and Author Two\n"
        "category: project1\nnotebookfilename: saved\n---\nBefore the notebook.\n"
    ),
    "_posts/2018-04-13-Matlab Post (v2).md": MATLAB,
    "_posts/2018-04-14-Talk.markdown": SLIDES,
    "_posts/2018-04-15-Clusters.md": (
        "---\nlayout: projector\ntitle: Clusters\ndataset:    /projectors/data.json\n---\n"
    ),
    "_posts/2018-04-16-Surface.md": (
        "---\nlayout: plysurface\ntitle: A surface\nplydata: \t/ply/chunk.ply\n---\n"
    ),
    "_drafts/Half an idea.md": (
        f"---\nlayout: post\n---\nSecret plan. ![](data:image/png;base64,"
        f"{base64.b64encode(picture('red')).decode()})\n"
    ),
    "projects/project1.md": (
        '---\ntitle: "Version 1.0"\ndescription: The first project\ncategory: project1\n---\n'
    ),
    "about.md": (
        "---\nlayout: page\ntitle: About\n---\n"
        "Start [here]({{ site.baseurl }}{% post_url 2018-04-11-Grain-Growth %}), "
        "or meet [us](../members/).\n\n[Code](/notes/files/analysis.ipynb)\n"
    ),
    "index.html": "---\nlayout: page\n---\n{% for post in paginator.posts %}x{% endfor %}\n",
    "members.html": "---\ntitle: Members\n---\n{% for m in site.data.members %}x{% endfor %}\n",
    "mentions.html": "---\ntitle: Mentions\n---\n<script></script>\n",
    "search/index.html": "---\ntitle: Search\n---\n{% for tag in site.tags %}x{% endfor %}\n",
    "feed.xml": "---\nlayout: null\n---\n<rss/>\n",
    "css/clean.css": "body {}\n",
    "files/analysis.ipynb": json.dumps(NOTEBOOK),
    "notebooks/old.ipynb": json.dumps(NOTEBOOK),
    "scripts/deploy.sh": "true\n",
    "img/home-bg.png": picture("navy"),
    "img/logo.png": picture("white"),
    "img/My Grains.png": picture("olive"),
    "img/members/one.png": picture("grey"),
    "projectors/data.json": json.dumps(POINTS),
    "ply/chunk.ply": MESH,
    "README.md": "# The old README\n",
    "LICENSE": "The licence\n",
}

# As Jekyll 4.3 builds them.
POST_ADDRESSES = {
    "/project1/2018/04/11/Grain-Growth/": "Grain growth",
    "/project1/2018/04/12/Saved-Notebook/": "A saved notebook",
    "/2018/04/13/Matlab-Post-(v2)/": "Published from MATLAB",
    "/2018/04/14/Talk/": "A talk",
    "/2018/04/15/Clusters/": "Clusters",
    "/2018/04/16/Surface/": "A surface",
}


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}
