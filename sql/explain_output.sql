{# The end of both kinds of explanation. `top` is a number, or a macro's parameter. #}
explanations as (
    select
        __nb_row as "row",
        {{ scoring.label(word("best"), classes, label_type) }} as prediction,
        feature,
        value,
        case when abs(evidence) > 1e270 then evidence * 1e300 else evidence end as evidence,  -- ln 0
        {{ scoring.label(word("second"), classes, label_type) }} as runner_up{% if by_step %},
        step{% endif +%}
    from {{ explained }}
{% if top %}
    where {{ top }} is null or feature not in ('(prior)', '(one against all)')
{% endif %}
)
select *{% if by_step %} exclude (step){% endif %} from explanations
{% if top %}
qualify {{ top }} is null or row_number() over (partition by "row" order by abs(evidence) desc, feature, value) <= {{ top }}
{% endif %}
order by "row", {% if by_step %}step{% else %}abs(evidence) desc, feature, value{% endif %}
