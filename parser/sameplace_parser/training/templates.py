"""Turn OpenCage's address templates into layouts."""

import re
from typing import Any

_FIELD = re.compile(r"\{\{#first\}\}.*?\{\{/first\}\}|\{\{\{\w+\}\}\}|[,\n]| - ")
_LABELS = {
    "road": "street",
    "house_number": "number",
    "postcode": "postcode",
    "country": "country",
    **dict.fromkeys(("city", "town", "postal_city"), "city"),
    **dict.fromkeys(("state", "state_code", "province", "county_code"), "province"),
    **dict.fromkeys(("suburb", "city_district", "neighbourhood", "quarter", "village", "place"), "district"),
}
_CORE = re.compile(r"<street>[ ,]*<number>|<number>[ ,]*<street>")


def layouts(templates: dict[str, Any], country: str, language: str) -> list[tuple[str, str]]:
    """Return the country's layouts, each with the order of street and number that its <road> stands for."""
    entry = templates.get(f"{country}_{language}") or templates.get(country, {})
    entry = templates.get(entry.get("use_country", ""), entry)
    layout = _layout(entry.get("address_template", ""))
    core = _CORE.search(layout)
    return [(layout.replace(core[0], "<road>"), core[0])] if core else []


def _layout(template: str) -> str:
    layout = ""
    for field in _FIELD.findall(template):
        labels = [_LABELS[name] for name in re.findall(r"\w+", field) if name in _LABELS]
        if field[0] != "{":
            layout += field if field == " - " else ","
        elif labels:
            # A choice such as "village or town or state" is the town's place, unless the town has had one.
            label = "city" if "city" in labels and "<city>" not in layout and labels[0] != "province" else labels[0]
            if labels[0] == "district" and label == "city" and template.count("{city}") > 1:
                label = "district"
            if f"<{label}>" not in layout:
                layout += f" <{label}>"
    return re.sub(r" *,[ ,]*", ", ", re.sub(" +", " ", layout)).strip(" ,")
