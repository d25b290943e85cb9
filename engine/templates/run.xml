{%- let failures = self.count([Outcome::Fail, Outcome::Inconclusive].as_slice()) -%}
{%- let errors = self.count([Outcome::Blocked].as_slice()) -%}
{%- let tests = ran.total + usize::from(self.is_unexplained()) -%}
<testsuites tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}">
  <testsuite name="{{ ran.name }}" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped.len() }}" time="{{ self.seconds() }}">
    <properties>
      <property name="operationId" value="{{ ran.operation_id }}"/>
      <property name="recipe" value="{{ ran.recipe }}"/>
      <property name="url" value="{{ ran.url }}"/>
      <property name="ledger.seq" value="{{ ran.ledger.seq }}"/>
      <property name="ledger.id" value="{{ ran.ledger.id }}"/>
      {%- if let Some(source) = ran.source %}
      <property name="source" value="{{ source }}"/>
      {%- endif %}
    </properties>
    {%- if self.is_unexplained() %}
    <testcase classname="{{ ran.name }}" name="the run">
      <{% if ran.outcome == Outcome::Blocked %}error{% else %}failure{% endif %} type="{{ ran.outcome }}" message="{{ ran.summary }}"/>
    </testcase>
    {%- endif %}
    {%- for step in ran.steps %}
    <testcase classname="{{ ran.name }}" name="{{ step.step }}. {{ step.title }}" time="{{ step.took_ms as f64 / 1000.0 }}">
      {%- if step.outcome != Outcome::Pass %}
      <{% if step.outcome == Outcome::Blocked %}error{% else %}failure{% endif %} type="{{ step.outcome }}" message="{{ step.summary }}"/>
      {%- endif %}
      <system-out>{{ step.summary }}{% if let Some(id) = step.operation_id %} ({{ id }}){% endif %}</system-out>
    </testcase>
    {%- endfor %}
    {%- for title in skipped %}
    <testcase classname="{{ ran.name }}" name="{{ ran.steps.len() + loop.index }}. {{ title }}"><skipped message="the run had stopped"/></testcase>
    {%- endfor %}
  </testsuite>
</testsuites>
