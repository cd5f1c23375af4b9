from gist.budget import Charge


def record_charge(topic, dollars, subject="term"):
    """Record a paid placement call in the ledger."""
    with topic.open_placement_budget() as budget:
        budget.reserve_charge(Charge(subject, 10, dollars))


def sum_dollars(topic):
    return round(sum(entry.dollars for entry in topic.ledger()), 9)
