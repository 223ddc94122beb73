#include "physics/cross_section/jet_sampling.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "numerics/integrate/tallies.hpp"
#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

/// Cuts that leave the untrained flow a smaller share of its points are better followed by the diagrams' channels.
constexpr double least_acceptance = 1e-4;

/// Classes with equal kinematics can share their sampling.
struct Kinematics {
    std::string signature;
    std::vector<double> masses;
    JetTopology topology;

    bool operator==(const Kinematics&) const = default;
};

/// Without a gluon or photon, as in vector-boson fusion, the jets are no radiation and follow the diagrams'
/// propagators.
bool radiates(const Model& model, const Subprocess& subprocess, LegSet jets) {
    const std::vector<int> legs = subprocess.legs();
    return std::ranges::any_of(jets | LegSet::below(2),
                               [&](LegIndex leg) { return !model.particle(legs[leg]).is_fermion(); });
}

std::optional<Kinematics> examine(const Setup& setup, const Subprocess& subprocess, JetClass& jet_class) {
    const Cuts cuts = setup.cuts_for(subprocess);
    const Skeleton skeleton(setup.model, subprocess);
    jet_class.denominators = denominators_of(skeleton, setup.width_rules());
    jet_class.strong_power = skeleton.least_strong_power();
    jet_class.is_interference = !skeleton.interferences.empty();
    std::optional<JetTopology> topology =
        jet_topology(cuts, setup.collider.energy, jet_class.denominators, xqcut_of(setup.card));
    if (!topology) return std::nullopt;
    return {{cuts.signature(), cuts.state().masses_of(cuts.state().outgoing()), std::move(*topology)}};
}

}  // namespace

JetSampling::JetSampling(const Setup& setup, const Subprocess& subprocess, const JetTopology& topology,
                         const Dispatcher& dispatcher, Device& host)
    : setup_(setup),
      cuts_(setup.cuts_for(subprocess)),
      topology_(topology),
      phase_space_(cuts_, topology, setup.collider.energy),
      columns_(sampler_.layout(), setup, cuts_.state()),
      scratch_(columns_),
      flow_(std::make_shared<SharedFlow>(
          SharedFlow{.shape = {}, .lesson = {scratch_.estimated_size, scratch_.ratio, {}}})) {
    const jit::Kernel collision = jit::trace([&] { trace_collision(); });
    operations_ = collision.operations;
    collision_ = dispatcher.load({collision})[0];
    const bool is_on_host = std::ranges::count(dispatcher.devices(), &host) > 0;
    flow_->replay = host.load_one(jit::trace([&] { trace_replay(); }));
    flow_->initial_acceptance = measure_acceptance(is_on_host ? collision_ : host.load_one(collision), host);
}

FlowTracer::Places JetSampling::places() const {
    return {.table = {sample_columns.table_start.read()},
            .first_entry = phase_space_.entries_for(cuts_, false).size(),
            .first_variable = Column(scratch_.size())};
}

void JetSampling::trace_collision() {
    FlowTracer flow(places(), random_numbers());
    const JetPhaseSpace::Point point = phase_space_.trace(flow, places().table);
    flow_->lesson.variables = {places().first_variable, flow.shape().variables};

    Momenta laboratory;
    for (const Momentum& p : point.partonic)
        laboratory.push_back(in_laboratory(p, point.exp_rapidity, point.orientation));
    const CrossSection::Collision collision{.partonic = point.partonic,
                                            .laboratory = laboratory,
                                            .exp_rapidity = point.exp_rapidity,
                                            .orientation = point.orientation,
                                            .flavour_unit = flow.uniform(),
                                            .passes = point.valid && cuts_.pass(laboratory)};
    columns_.write(setup_, cuts_.state(), collision, 1);
    scratch_.volume.write(point.volume / flux_of(setup_.collider, point.partonic));
    scratch_.roulette_unit.write(flow.uniform());
    scratch_.estimated_size.write(0);
    scratch_.ratio.write(0);
}

void JetSampling::trace_replay() {
    Layout statistics(scratch_.size());
    statistics.range(flow_->lesson.variables.size());
    FlowTracer flow(places(), statistics);
    columns_.momenta.write(phase_space_.trace(flow, places().table).partonic);
    flow_->shape = flow.shape();
    flow_->replay_columns = statistics.size();
}

double JetSampling::measure_acceptance(const std::shared_ptr<const Program>& collision, Device& host) const {
    constexpr double enough_hits = 30;
    constexpr std::size_t points_per_sweep = 2048;
    const TalliedIntegrands::Settings settings{.seed = 0, .phase = 0, .purpose = {}, .reference_bin = 0};
    const Recipe recipe{.columns = flow_->replay_columns,
                        .given = sample_columns.given(),
                        .programs = {collision},
                        .arguments = Sampler::arguments(0, 0, Sampler::Placement::random_pair),
                        .tallies = {{.column = columns_.passes}},
                        .has_tables = true};
    const LearnedSampler sampler = sampler_for(cuts_, true);
    const std::unique_ptr<Queue> queue = host.make_queue();
    double hits = 0;
    std::size_t points = 0;
    for (; hits < enough_hits && static_cast<double>(points) * least_acceptance < enough_hits;
         points += points_per_sweep) {
        Sweep sweep{.recipe = &recipe, .table = sampler.table(sampler.state)};
        TalliedIntegrands::add_run(sweep, {.channel = {}, .points = points_per_sweep}, 0, points, settings);
        queue->run_and_wait({&sweep});
        hits += sweep.sums[0];
    }
    return hits / static_cast<double>(points);
}

LearnedSampler JetSampling::sampler_for(const Cuts& cuts, bool is_mirrored) const {
    LearnedSampler sampler{.flow = flow_, .fixed_entries = phase_space_.entries_for(cuts, is_mirrored)};
    sampler.state = sampler.initial_state();
    return sampler;
}

std::vector<JetClass> find_jet_classes(const Setup& setup, Dispatcher& dispatcher, Device& host) {
    std::vector<JetClass> classes(setup.classes.size());
    // The flow's rapidities and its first guess are those of two like protons in their centre-of-mass frame.
    if (!setup.collider.has_one_pdf() || setup.collider.boost != 1 || setup.card.regular_grid ||
        setup.card.phase_space != PhaseSpaceChoice::best)
        return classes;
    std::vector<std::optional<Kinematics>> kinematics(classes.size());
    dispatcher.for_each(
        classes.size(), [&](std::size_t i) { kinematics[i] = examine(setup, setup.classes[i][0], classes[i]); },
        [](std::size_t) {});
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const Subprocess& subprocess = setup.classes[i][0];
        if (!kinematics[i] || !radiates(setup.model, subprocess, kinematics[i]->topology.jets)) continue;
        const Kinematics shared = *kinematics[i];
        const auto sampling = std::make_shared<const JetSampling>(setup, subprocess, shared.topology, dispatcher, host);
        for (std::size_t other = 0; other < classes.size(); ++other) {
            if (kinematics[other] != shared) continue;
            kinematics[other].reset();
            if (sampling->flow().initial_acceptance >= least_acceptance) classes[other].sampling = sampling;
        }
    }
    return classes;
}

}  // namespace hemera
