<available_skills>
{% for entry in register.entries if entry.kind == "skill" and not entry.user_only %}
<skill>
<name>{{ entry.name }}</name>
<description>{{ entry.description }}</description>
<location>{{ base }}{{ entry.main_location }}</location>
</skill>
{% endfor %}
</available_skills>
