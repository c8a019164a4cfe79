/* A workplace scenario: mock tools serve its fixtures, and checks grade the answer and the calls.
 */
#include "runner/episode/kind.h"
#include "runner/episode/regrade.h"
#include "runner/report/ctrf.h"

static int prepare(struct prepared_scenario *prepared, struct error *err)
{
    const struct scenario *scenario = prepared->scenario;

    prepared->environment = prepared->verifier_environment =
        environment_new(NULL, prepared->plan->task_env, err);
    if (!prepared->environment)
        return -1;
    prepared->container = prepared->environment->main;
    prepared->limits = prepared_choose_limits(
        prepared,
        (struct limits){ .disk_mb = 256, .processes = 256, .seconds = scenario->timeout_sec });
    if (prepared_needs_reference(prepared) && !workplace_has_reference(scenario->workplace))
        return error_set(err,
                         "scenario %s has no \"reference\", which --model reference plays; "
                         "name a real model with --model and --base-url",
                         scenario->name);
    return 0;
}

/* The agent only waits for the model. */
static struct demand demand(const struct prepared_scenario *prepared)
{
    return (struct demand){ agent_memory_mb(prepared->plan->agent), 0 };
}

static const struct world *open_world(const struct prepared_scenario *prepared, long long seed,
                                      struct error *err)
{
    return workplace_world(prepared->scenario->workplace, seed, err);
}

static void close_world(const struct prepared_scenario *prepared, const struct world *world)
{
    workplace_release(prepared->scenario->workplace, world);
}

static cJSON *script(struct jail_session *session, const struct world *world, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    const char *prefix = agent_tool_prefix(prepared->plan->agent, prepared) ?: "";
    cJSON *turns = world->reference ? json_copy(world->reference) : json_array();

    (void)err;
    JSON_EACH(turn, turns) {
        const char *tool = json_get_string(turn, "tool");
        AUTO_FREE char *name = tool ? xasprintf("%s%s", prefix, tool) : NULL;

        if (name)
            json_set(turn, "tool", json_string(name));
    }
    if (!world->reference)
        json_add(json_push(turns, json_object()), "say", json_string("Done."));
    return turns;
}

/* The answer and the calls are already on record, so the jail can go. */
static int collect(struct episode *episode, struct error *err)
{
    (void)err;
    jail_abandon(episode->session.jail);
    return 0;
}

static int grade(struct episode *episode, struct error *err)
{
    const struct prepared_scenario *prepared = episode->context.prepared;
    const struct trajectory trajectory = { episode->agent.answer, episode->agent.tool_calls,
                                           episode->agent.first_state };

    episode->grade =
        rubric_grade(episode->world->rubric, &trajectory, prepared->plan->settings.strict_safety);
    return ctrf_write(episode->context.dir_fd, prepared->scenario->name, episode->grade, err);
}

const struct scenario_kind workplace_kind = {
    .name = "workplace",
    .noun = "workplace scenario",
    .scoring_version = 1,
    .has_mock_tools = true,
    .prepare = prepare,
    .demand = demand,
    .open_world = open_world,
    .close_world = close_world,
    .script = script,
    .collect = collect,
    .grade = grade,
    .regrade = regrade_workplace,
};
