/** A chat template for SmolLM2, whose own has no place for tools. */
export const TERSE_TEMPLATE = String.raw`{#- SmolLM2's turns, with a place for tools. It names them and leaves their schemas out, which keeps rows short. -#}
{%- for message in messages -%}
  {{- '<|im_start|>' + message.role + '\n' + (message.content or '') -}}
  {%- if message.role == 'system' and tools -%}
    {{- '\nTools:' -}}
    {%- for tool in tools -%}{{- ' ' + tool.function.name -}}{%- endfor -%}
  {%- endif -%}
  {%- for call in message.tool_calls or [] -%}
    {{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' -}}
    {{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson -}}
    {{- '}</tool_call>' -}}
  {%- endfor -%}
  {{- '<|im_end|>\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
`
