<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
<channel>
<title>{{ register.name }}</title>
{# RSS requires a link. Without export.url it is relative, which most readers resolve against the feed's address. #}
<link>{{ base }}index.html</link>
<description>Admissions, updates and revocations.</description>
{# No number of later changes may hide a revocation from a reader that polls rarely. #}
{% for event in events[:200] + events[200:] | selectattr("is_withdrawal") | list %}
<item>
{# Readers take a description for HTML, so it is escaped twice. They guess at titles, so those hold only the slug. #}
<title>{{ event.kind | capitalize }}: {{ event.entry.slug }}</title>
{% if base %}
<link>{{ base }}changelog.html#change-{{ event.sequence }}-{{ event.entry.slug }}</link>
{% endif %}
<guid isPermaLink="false">{{ register.id }}-{{ event.sequence }}-{{ event.entry.slug }}</guid>
<pubDate>{{ event.at | rfc822 }}</pubDate>
<description>{{ (event.entry.description ~ (" " ~ event.detail if event.detail else "") ~ (" Reason: " ~ event.reason if event.reason else "")) | visible | escape | forceescape }}</description>
</item>
{% endfor %}
</channel>
</rss>
