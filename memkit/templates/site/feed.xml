<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>{{ name }}</title>
<id>{{ base or "urn:memkit:" ~ digest(name, 16) }}</id>
<link rel="self" href="{{ base }}feed.xml"/>
<link href="{{ base }}index.html"/>
<updated>{{ stamp(updated) }}</updated>
{% for update in updates %}
<entry>
<title>{{ update.change | capitalize }}: {{ update.record.title }}</title>
<id>urn:memkit:{{ digest(update.record.uid ~ update.change ~ stamp(update.time), 24) }}</id>
<link href="{{ base }}{{ urls[update.record] }}"/>
<updated>{{ stamp(update.time) }}</updated>
<author><name>{{ update.author or update.record.store }}</name></author>
<category term="{{ update.record.category }}"/>
<summary>{{ update.record.text | clip(1000) }}</summary>
</entry>
{% endfor %}
</feed>
