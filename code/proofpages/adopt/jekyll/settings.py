"""_config.yml becomes mkdocs.yml."""

import re
from urllib.parse import unquote

from proofpages.adopt.jekyll.plan import HOME, MEMBERS, PROJECTS, TAGS, Plan
from proofpages.adopt.scaffold import Settings

CONVERTED = {
    *("title", "description", "url", "baseurl", "header-img", "logo", "github_username"),
    *("project_repository", "paginate", "permalink", "defaults", "timezone", "future"),
}
ABOUT_JEKYLL = {
    *("gems", "plugins", "markdown", "kramdown", "highlighter", "exclude", "include", "prose"),
    *("paginate_path", "sass", "encoding", "safe", "lsi", "source", "destination", "port", "host"),
}
OFF_UNTIL_CONFIGURED = {
    "disqus_shortname": (
        "comments are off",
        "extra: {{comments: {{provider: disqus, shortname: {}}}}}",
    ),
    "g-analytics": (
        "analytics are off",
        "extra: {{analytics: {{provider: google, property: {}}}}}",
    ),
}
RUNNABLE = re.compile(r"notebooks/.*\.(ipynb|py)")
# What kramdown has built in.
EXTENSIONS = ["abbr", "def_list", "smarty"]


def convert(plan: Plan) -> Settings:
    site = plan.site
    for key in map(str, site.config):
        value, place = site.setting(key), site.setting_place(key)
        if value and key in OFF_UNTIL_CONFIGURED:
            problem, lines = OFF_UNTIL_CONFIGURED[key]
            remedy = f"If this account is yours, add to mkdocs.yml: {lines.format(value)}"
            site.report(place, problem, remedy)
        elif value and key not in CONVERTED | ABOUT_JEKYLL:
            remedy = "If it matters, look for its like in the settings of Material for MkDocs."
            site.report(place, f"`{key}` was left out", remedy, value[:200])

    new = site.new_settings("project_repository")
    logo = site.setting("logo")
    if link := logo and plan.links.file(logo, HOME, site.setting_place("logo")):
        new.theme["logo"] = unquote(link)
    if icon := next((name for name in ("favicon.png", "favicon.ico") if name in site.files), None):
        new.theme["favicon"] = icon
    named = (("Projects", PROJECTS), ("Members", MEMBERS), ("Tags", TAGS))
    new.nav = [{"Posts": [HOME]}, *({title: path} for title, path in named if path in plan.pages)]
    new.nav += [{page.document.title: page.path} for page in plan.ordinary if page.document]
    # Notebooks in that folder would be run and made pages. The old ones stay downloads.
    if any(map(RUNNABLE.fullmatch, plan.links.files)):
        new.options["notebooks"] = ""
    new.extensions = EXTENSIONS
    return new
