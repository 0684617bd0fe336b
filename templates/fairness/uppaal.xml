<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.1//EN' 'http://www.it.uu.se/research/group/darts/uppaal/flat-1_2.dtd'>
<nta>
  <declaration>{{ declaration }}
</declaration>
{% for template in templates %}
  <template>
    <name>{{ template.name }}</name>
    <declaration></declaration>
{% for location in template.locations %}
    <location id="{{ location.id }}" x="{{ location.x }}" y="{{ location.y }}">
{% if location.name %}
      <name x="{{ location.x + 16 }}" y="{{ location.y - 24 }}">{{ location.name }}</name>
{% endif %}
{% if location.invariant %}
      <label kind="invariant" x="{{ location.x + 16 }}" y="{{ location.y - 8 }}">{{ location.invariant }}</label>
{% endif %}
{% if location.comment %}
      <label kind="comments" x="{{ location.x + 16 }}" y="{{ location.y + 4 }}">{{ location.comment }}</label>
{% endif %}
{% if location.committed %}
      <committed/>
{% endif %}
    </location>
{% endfor %}
    <init ref="{{ template.initial }}"/>
{% for edge in template.edges %}
    <transition>
      <source ref="{{ edge.from }}"/>
      <target ref="{{ edge.to }}"/>
{% for label in edge.labels %}
      <label kind="{{ label.kind }}" x="{{ label.x }}" y="{{ label.y }}">{{ label.text }}</label>
{% endfor %}
{% for nail in edge.nails %}
      <nail x="{{ nail.x }}" y="{{ nail.y }}"/>
{% endfor %}
    </transition>
{% endfor %}
  </template>
{% endfor %}
  <system>{{ system }}</system>
  <queries>
{% for query in queries %}
    <query>
      <formula>{{ query.formula }}</formula>
      <comment>{{ query.comment }}</comment>
    </query>
{% endfor %}
  </queries>
</nta>
