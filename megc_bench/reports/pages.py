"""Self-contained HTML pages. Every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from megc_bench.reports.tables import shown


def page(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("megc_bench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["shown"] = shown
    return environment.get_template(template).render(values)
