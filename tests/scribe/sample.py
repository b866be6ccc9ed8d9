"""A run with a bit of everything in it. Its seats, providers and times are scripted.

`python -m tests.scribe.sample FOLDER` makes it in a new project there, for the README's picture.
"""

import sys

from tests.scribe.journals import store
from tests.support.client import Client
from tests.support.players import Script, finding, relay
from tests.support.projects import append, cli, events, make_project, write

REQUEST = "let the cart take a percentage discount, and show it on the receipt"
CART = """from shop.utils import format_price


def total(items):
    return sum(item['cents'] for item in items)


def discounted(items, percent):{guard}
    return total(items) * (100 - percent) // 100


def receipt(items, percent=0):
    return format_price(discounted(items, percent))
"""
GUARD = (
    "\n    if not 0 <= percent <= 100:\n        raise ValueError(f'not a percentage: {percent}')"
)
TEST = """from shop.cart import receipt

assert receipt([{'cents': 1000}], 10) == '$9.00'
"""
ROUNDING = "Rounding each line would make the receipt differ from the charge."
DECISION = (
    "Put `discounted` beside `total`, in whole cents, and round once in the shopper's favour."
)
SUMMARY = (
    "Receipts now take a percentage discount, worked out in whole cents. QA caught that more than "
    "100% gave a negative total, and one rework fixed it."
)
DESIGN = "`discounted` is the only place that rounds. Keep `total` free of discounts."
# By role: the link, the model and the seconds that an answer takes.
SEATS = {
    "planner": ("gemini", "gemini-flash", 11),
    "architect": ("gemini", "gemini-flash", 15),
    "developer": ("gemini", "gemini-flash", 13),
    "security": ("ollama", "qwen2.5:14b", 24),
    "qa": ("ollama", "qwen2.5:14b", 21),
    "devils-advocate": ("claude", "haiku", 9),
    "orchestrator": ("gemini", "gemini-flash", 14),
    "final-auditor": ("claude", "opus", 27),
    "scribe": ("gemini", "gemini-flash", 12),
}
SECONDS_TO_FAIL = 7
SECONDS_TO_MEASURE = 4
SECONDS_TO_EDIT = 95


def _signatures(brief):
    proposals = brief.split("Proposal P")[1:]
    votes = [
        ("disagree", ROUNDING) if "each line" in text.split("## ")[0] else ("agree", "Sound.")
        for text in proposals
    ]
    signed = [
        {"proposal": f"P{n}", "reason": why, "vote": vote} for n, (vote, why) in enumerate(votes, 1)
    ]
    return {"peer_signatures": signed}


def _script():
    candidate = {"symbol": "format_price", "path": "shop/utils.py"}
    reuse = {"candidates": [candidate], "reason": "It already formats cents.", "decision": "reuse"}
    coupon = {"text": "Coupons are planned for spring, and would replace this.", "blocking": True}
    steps = [
        {
            "action": "Add `discounted(items, percent)` and call it from `receipt`.",
            "files": ["shop/cart.py"],
        },
        {"action": "Test a discounted receipt.", "files": ["check_cart.py"]},
    ]
    replies = [
        {
            "concern": "C1",
            "text": "Nothing for coupons exists yet, and this is six lines.",
            "resolution": "dissent",
        },
        {"concern": "C2", "text": "The total is rounded once.", "resolution": "answered"},
    ]
    negative = finding(problem="A percentage over 100 makes the total negative. Refuse it.")
    loose = "A percentage such as 12.5 makes the cents a float. Take whole numbers."
    floats = finding("def discounted(items, percent):", "low", problem=loose)
    marks = [
        {"evidence": place, "status": "met"} for place in ("check_cart.py:3", "shop/cart.py:15")
    ]
    return Script(
        {
            "propose": {"reuse_analysis": reuse},
            "propose:developer": {"proposal": ["Discount each line."]},
            "propose:devils-advocate": {"concerns": [coupon], "stance": "oppose"},
            "sign:qa": _signatures,
            "sign:devils-advocate": {"concerns": [coupon], "stance": "oppose"},
            "plan": {
                "title": "Add a percentage discount to the cart",
                "decision": DECISION,
                "steps": steps,
                "criteria": [
                    "Ten percent off $10.00 shows $9.00.",
                    "A receipt with no discount is unchanged.",
                ],
                "responses": replies,
            },
            "audit": {"summary": "It follows the plan."},
            "audit:qa": [
                {"verdict": "rework", "findings": [negative]},
                {"summary": "The range is now checked."},
            ],
            "audit:developer": {"summary": "Small and direct.", "findings": [floats]},
            "final": {
                "summary": "Both criteria are met, and the blocker is fixed.",
                "criteria": marks,
            },
            "document": {
                "summary": SUMMARY,
                "design": DESIGN,
                "requirement": "A cashier can take 0 to 100 percent off a whole cart.",
            },
        }
    )


def _edit(folder, step):
    guard = GUARD if "findings" in step else ""
    write(folder, {"shop/cart.py": CART.format(guard=guard), "check_cart.py": TEST})


def _staged(recorded):
    """Returns the events with a provider and a time for each answer."""
    now = recorded[0]["at"]
    stage_began = now
    moves = 0
    staged = []
    for event in recorded:
        if event["kind"] == "answered":
            staged += _attempts(event, stage_began, extra_seconds=moves % 3)
            now = max(now, staged[-1]["at"])
        elif event["kind"] != "noted":
            now += _seconds_before(event)
            staged.append({**event, "at": now})
        if event["kind"] == "moved":
            stage_began = now
            moves += 1
    return staged


def _attempts(answered, began, extra_seconds):
    """Returns the answer, after a failed attempt if it is the architect's signatures."""
    role, kind = answered["call"][:2]
    link, model, seconds = SEATS[role]
    by = {"link": link, "model": model, "seconds": seconds + extra_seconds}
    attempts = []
    if (role, kind) == ("architect", "sign"):
        began += SECONDS_TO_FAIL
        failure = {"by": {**by, "seconds": SECONDS_TO_FAIL}, "fault": "rate limited (429)"}
        attempts.append({**answered, "kind": "tried", "at": began, **failure})
        by.update(link="claude", model="sonnet")
    by = {**answered["by"], **by, "attested": True, "estimated": by["link"] == "claude"}
    return [*attempts, {**answered, "at": began + by["seconds"], "by": by}]


def _seconds_before(event):
    if "disputes" in event.get("detail", ()):  # only the move out of Execute has these
        return SECONDS_TO_EDIT
    return SECONDS_TO_MEASURE if event.get("name") == "measure" else 0


def make(project):
    append(project, "import shop.cart\n", "check_cart.py")
    cli(project, "allow", "check", "python3 -B check_cart.py")
    with Client(project) as server:
        done = relay(
            server,
            server.call("start", arguments=f"feature --depth full {REQUEST}"),
            _script(),
            _edit,
        )
    assert done.get("outcome") == "passed", done
    return store(project, _staged(events(project, done["run"])))


if __name__ == "__main__":
    print(make(make_project(sys.argv[1])))
