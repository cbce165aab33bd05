"""One small corpus in which every kind of record, and every way of relating two, occurs."""

from tests.support import chinese, documents

HOSTILE = "<script>document.title='owned'</script><img src=x onerror=alert(1)>\u202e|`*"
LONG, SHORT = chinese("twin", 420), chinese("twin", 420)[:-24]
PHONE = chinese("phone", 150) + "联系电话：13812345678。"
SECRET = chinese("secret", 90)


def add_story(corpus):
    """`web:long` is kept in place of `web:short`, until a limit on `chars` rejects it."""
    web = [
        {"id": "long", "text": LONG, "url": "https://example.org/long"},
        {"id": "short", "text": SHORT, "url": "https://example.org/shared"},
        {"id": "phone", "text": PHONE, "url": "https://example.org/shared", "date": "2024-05-01"},
        {"id": "tiny", "text": chinese("tiny", 12)},
        {"id": "secret", "text": SECRET},
        {"id": HOSTILE, "text": HOSTILE + chinese("hostile", 400), "group_id": HOSTILE},
        {"id": "ally", "text": chinese("ally"), "group_id": HOSTILE},
        b"{not json",
        *documents(30),
    ]
    rewrites = [
        {"id": "child", "text": chinese("child"), "parent_ids": ["web:short"]},
        {"id": "heir", "text": chinese("heir"), "parent_ids": ["web:secret"]},
        {"id": "orphan1", "text": chinese("orphan1"), "parent_ids": ["lost"]},
        {"id": "orphan2", "text": chinese("orphan2"), "parent_ids": ["lost"]},
        {"text": chinese("nameless", 150) + "邮箱 someone@example.org"},
    ]
    corpus.add("web", web, license=HOSTILE, domain="web", revision="r1")
    corpus.add("rewrites", rewrites, license="CC0-1.0")
    corpus.settings |= limited({"min": 50})
    corpus.settings["split"] = {"train": 500, "validation": 250, "test": 250}
    corpus.settings["split"]["inherit"] = None  # tests share the workspace, in any order
    return web


def limited(chars):
    return {"filters": {"preset": "none", "limits": {"chars": chars}}}
