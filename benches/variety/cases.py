"""A case for each step, and for reading and writing each format. All else that a case reads or writes is JSON Lines."""

from dataclasses import dataclass

from .kinds import GROUPS

Step = dict[str, object]
# Keys that never repeat are more columns than a table may have.
NO_TABLE = ("keys",)


@dataclass(frozen=True)
class Case:
    name: str
    steps: list[Step]
    needs: str = "jsonl"
    """The format of its input."""
    holds: bool = False
    """Whether it keeps records or keys, so that its memory may grow up to the budget."""
    not_for: tuple[str, ...] = ()
    is_slow: bool = False
    """It gets the smaller sizes, as it waits for a server or a disk, or makes many records of one."""
    most_scale: float = float("inf")
    """How many times the usual size its format can hold."""

    @property
    def own_step(self) -> str:
        """The id of the step that it is about."""
        ids = [it["id"] for it in numbered(self.steps)]
        return "read" if self.name == "jsonl" or self.name.startswith("read_") else ids[ids.index("read") + 1]


def numbered(steps: list[Step]) -> list[Step]:
    return [{"id": f"s{number}", **it} for number, it in enumerate(steps)]


def step(type_name: str, **settings: object) -> Step:
    return {"type": type_name, **settings}


def read(ending: str = "jsonl") -> Step:
    return step("read_file", id="read", path=f"${{data}}/*.{ending}")


def write(ending: str = "jsonl", **settings: object) -> Step:
    return step("write_file", path=f"${{out}}/out.{ending}", **settings)


def through(middle: Step, variant: str = "", side: Step | None = None, **traits: object) -> Case:
    name = f"{middle['type']}_{variant}" if variant else str(middle["type"])
    return Case(name, [*([{**side, "id": "side"}] if side else []), read(), middle, write()], **traits)


TABLE = {"not_for": NO_TABLE}
SHEET = {"not_for": NO_TABLE, "most_scale": 9}
FORMATS = {"csv": TABLE, "tsv": TABLE, "json": {}, "jsonl.gz": {}, "xml": {}, "parquet": TABLE, "xlsx": SHEET}
READ_ONLY = {
    "ods": {"not_for": NO_TABLE, "holds": True, "is_slow": True, "most_scale": 4},
    # It has room for 256 columns and 65,536 rows.
    "xls": {"not_for": (*NO_TABLE, "wide"), "holds": True, "is_slow": True, "most_scale": 2},
}
MANAGERS = step("inline", records=[{"group": f"g{group}", "manager": f"m{group}"} for group in range(GROUPS)])
WRITE_SQL = step("write_sql", connection="new", table="records", create=True, key=["id"])
LOOKUP = {"connection": "db", "table": "records", "conditions": [{"column": "id", "value": "id"}]}
RULES = [
    {"name": "dear", "when": "amount > 500", "then": [{"set": {"vat": "amount * 0.25"}}, {"tag": "{{id}} is dear"}]},
    {"name": "free", "when": "amount == 0", "then": [{"reject": "it costs nothing"}]},
]
DRL = 'rule "dear" when $r : Map(this["amount"] > 500) then $r.put("dear", true); end'
SUBJECT = {"iri": "ex:{{code}}", "pairs": [["ex:amount", {"field": "amount"}], ["ex:tag", {"field": "tags"}]]}
COLLECT = {"primary_key": "id", "share_dataset": "records", "attach_based_on": True}

CASES = (
    Case("jsonl", [read(), write()]),
    *(Case(f"read_{it}", [read(it), write()], it, **traits) for it, traits in (FORMATS | READ_ONLY).items()),
    *(Case(f"write_{it}", [read(), write(it)], **traits) for it, traits in FORMATS.items()),
    Case("write_excel_csv", [read(), write("csv", format="excel_csv")], **TABLE),
    *(
        Case(f"write_{it}", [read(), step("write_rdf", path=f"${{out}}/out.{it}", prefixes={"ex": "urn:ex:"}, subjects=[SUBJECT])])
        for it in ("nt", "ttl")
    ),
    through(step("filter", where="amount > 500")),
    through(step("route", routes={"dear": "amount > 900", "middling": "amount > 100"})),
    through(step("compute", set={"vat": "round(amount * 0.25, 2)", "label": "to_upper(code)"})),
    through(step("map_fields", map={"code": "item.code", "amount": "item.amount", "group": None})),
    through(step("select_fields", fields=["code", "amount"])),
    through(step("explode", field="tags")),
    through(step("unpivot", keep=["id"]), is_slow=True),
    through(step("fill_down", fields=["group"])),
    through(step("log", when="amount < 0")),
    through(step("rules", rules=RULES)),
    through(step("rules", drl=DRL), "drl"),
    through(step("script", code="function xform(r) { r.label = r.code + r.group; return r }"), "js"),
    through(step("script", language="rhai", code="fn xform(r) { r.label = r.code + r.group; r }"), "rhai"),
    through(step("dtl", rules={"default": [["copy", "*"], ["add", "label", ["upper", "_S.code"]]]})),
    through(step("sort", by=[{"field": "group"}, {"field": "amount", "descending": True}]), holds=True),
    through(step("dedupe", key=["code"]), holds=True),
    through(step("dedupe", keep="last"), "whole", holds=True),
    through(step("aggregate", by=["group"], set={"total": "sum(amount)", "records": "count()"}), holds=True),
    through(step("aggregate", by=["code"], set={"total": "sum(amount)"}), "unique", holds=True),
    through(step("pivot", by=["group"], names_from="tags[1]", values_from="amount", combine="sum"), holds=True),
    through(step("join", on={"group": "group"}, **{"with": "side"}), side=MANAGERS),
    through(step("join", on={"code": "code"}, **{"with": "side"}), "self", side=read(), holds=True),
    Case(
        "load_records",
        [{**MANAGERS, "id": "side"}, read(), step("load_records", into="all", **{"with": "side"}), step("map_fields", map={"all": None}), write()],
    ),
    through(step("detect_changes", key=["code"], deletes=True), is_slow=True),
    through(step("template", template="transform-collect-rest", properties=COLLECT), is_slow=True),
    Case("read_sql", [step("read_sql", id="read", connection="db", query="SELECT * FROM records"), write()], "db", is_slow=True, **TABLE),
    Case("write_sql", [read(), WRITE_SQL], is_slow=True, **TABLE),
    through(step("sql_lookup", **LOOKUP), needs="db", is_slow=True, **TABLE),
    Case("read_http", [step("read_http", id="read", connection="api", url="/files/${served}", format="jsonl"), write()], not_for=("files",)),
    through(step("http_request", connection="api", url="/records/{{id}}"), is_slow=True),
    Case("write_http", [read(), step("write_http", connection="api", upsert={"method": "PUT", "url": "/records/{{id}}"})], is_slow=True),
)
