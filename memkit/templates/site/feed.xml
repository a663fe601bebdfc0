<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>{{ name }}</title>
<id>{{ base or "urn:memkit:" ~ digest(name, 16) }}</id>
<link rel="self" href="{{ base }}feed.xml"/>
<link href="{{ base }}index.html"/>
<updated>{{ stamp(updated) }}</updated>
{% for update in updates %}
{% set url, title = rows.subject(update) %}
<entry>
<title>{{ update.change | capitalize }}: {{ title }}</title>
<id>urn:memkit:{{ digest((update.record.uid if update.record else update.store) ~ update.change ~ stamp(update.time), 24) }}</id>
<link href="{{ base }}{{ url }}"/>
<updated>{{ stamp(update.time) }}</updated>
<author><name>{{ update.author or rows.model.places[update.store] }}</name></author>
{% if update.record %}<category term="{{ update.record.category }}"/>{% endif %}
<summary>{{ update.record.text | clip(1000) if update.record else "From " ~ rows.model.places[update.store] }}</summary>
</entry>
{% endfor %}
</feed>
