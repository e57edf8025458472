{#
    Until it has looked, Postgres takes a new month for a single row, and picks a slow way to add it up.
    It must also be told that a month and its load go together, or its guess gets worse with every month.
#}
{% macro refresh_statistics() -%}
    {%- if target.type == 'postgres' -%}
        create statistics if not exists {{ this.schema }}.{{ this.identifier }}_months (dependencies)
        on source_month, color, loaded_at from {{ this }};
        analyze {{ this }} (source_month, color, loaded_at, is_generated, is_in_month, pickup_date, pickup_zone_id)
    {%- endif -%}
{%- endmacro %}
