#include "jobs/generate/event_builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "core/support/stored_work.hpp"
#include "jobs/generate/event_history.hpp"
#include "jobs/generate/event_scales.hpp"
#include "physics/amplitude/crossing.hpp"
#include "physics/amplitude/event_labels.hpp"
#include "physics/phasespace/resonance_history.hpp"
#include "physics/setup/bias.hpp"
#include "physics/setup/polarisation_frame.hpp"

namespace hemera {

namespace {

/// A core does this many operations in about the time that a kernel takes to compile for a GPU.
constexpr double least_operations_for_devices = 2e10;

/// Turns a colour line of a LegLabel into a Les Houches colour tag, which starts from 501 by custom.
int colour_tag(int line) {
    constexpr int first_tag = 501;
    return line == 0 ? 0 : (line > 0 ? 1 : -1) * (first_tag + std::abs(line) - 1);
}

ResonanceHistory history_of(const Setup& setup, const CrossSection& integrand) {
    const Subprocess& subprocess = integrand.members()[0];
    return {Skeleton(setup.model, subprocess, DiagramSplit::at_first_leg),
            integrand.final_state(),
            {.widths = setup.widths(),
             .bwcutoff = setup.cut_settings().bwcutoff,
             .forbidden_on_shell = subprocess.rules->forbidden_on_shell,
             .contact_mass = setup.collider.energy.greatest}};
}

std::vector<Crossing> recall_crossings(const Setup& setup, std::span<const AmplitudeClass* const> classes) {
    const auto find = [&] { return find_crossings(classes, setup.model, setup.width_rules()); };
    if (!setup.card.stored_work) return find();
    return unpack<std::vector<Crossing>>(setup.card.stored_work->recall("crossings", [&] { return pack(find()); }));
}

}  // namespace

/// The kernel that draws the helicities and colour flows of a prototype and of its crossings.
struct EventBuilder::LabelKernel {
    /// Its place in `kernels_`.
    std::size_t number;
    const Subprocess& prototype;
    bool has_crossings = false;
    std::size_t events = 0;
    std::optional<EventLabels> labels{};
    Recipe recipe{};
    bool is_on_host = true;
    /// The legs in whose rest frame the helicities are defined. A subprocess that has any is no crossing of another.
    LegSet frame{};

    void trace(const Setup& setup) {
        frame = polarisation_frame(setup.card, setup.model, prototype);
        const AmplitudeOptions options{.widths = setup.width_rules(),
                                       .has_beams_along_z = !has_crossings && frame.empty(),
                                       .has_crossed_legs = has_crossings};
        const auto make = [&] { return EventLabels(setup.model, prototype, options); };
        StoredWork* const stored = setup.card.stored_work.get();
        const std::string step =
            fmt::format("labels of {} in process {}", prototype.name(setup.model), prototype.process);
        labels = stored != nullptr ? EventLabels(stored->recall(step, [&] { return make().bytes(); })) : make();
        const EventLabels::Columns& columns = labels->layout();
        recipe = {
            .columns = columns.size(), .given = columns.inputs().size(), .programs = {}, .kept = columns.results()};
    }
};

/// Makes the events of one integrand.
class EventBuilder::Recorder {
  public:
    Recorder(const Setup& setup, const CrossSection& integrand, const LabelKernel& kernel, Crossing crossing)
        : setup_(setup),
          integrand_(integrand),
          layout_(integrand.layout()),
          kernel_(kernel),
          labels_(kernel.labels.value()),
          crossing_(std::move(crossing)),
          history_(history_of(setup, integrand)) {
        for (std::size_t state = 0; state < integrand.initial_states(); ++state)
            flavours_.push_back({flavours_of(state, false), flavours_of(state, true)});
    }

    const LabelKernel& kernel() const { return kernel_; }

    /// Adds a run of this one point to a sweep of the kernel's recipe.
    void add_to(Sweep& sweep, const UnweightedPoints::Point& point, ItemRandom& random) const {
        sweep.add_run(1, {value_of(point, layout_.alpha_s)});
        for (const auto [leg, is_crossed] : crossing_.legs) {
            for (const double component : in_frame_of_helicities(point, leg).components())
                sweep.given.push_back(is_crossed ? -component : component);
        }
        for (std::size_t i = 0; i < labels_.layout().random.size(); ++i) sweep.given.push_back(random());
    }

    /// Draws the flavours and resonances of a point, for which the sweep has returned `row`.
    Event record(const UnweightedPoints::Point& point, std::span<const double> row, ItemRandom& random) const {
        const bool swapped = value_of(point, layout_.orientation) < 0;
        // The integrand has picked the incoming flavours. The subprocesses that have these are equally likely.
        const std::vector<Flavours>& members =
            flavours_.at(static_cast<std::size_t>(value_of(point, layout_.initial_state)))[swapped ? 1 : 0];
        const RecordedScales scales(setup_.collider, layout_, point.values);
        const std::optional<double> unit = scales.member_unit();
        const Flavours& flavours =
            members.at(unit ? static_cast<std::size_t>(*unit * static_cast<double>(members.size()))
                            : random.below(members.size()));

        thread_local Scratch scratch;
        fill_legs(scratch, point, flavours, row);
        scales.set_shower_scales(scratch.legs, objects_);
        history_.draw(scratch.momenta, random(), scratch.resonances);
        if (swapped) std::swap(scratch.legs[0], scratch.legs[1]);
        return {.process = flavours.process_number,
                .scale = scales.of_record(),
                .alpha_qed = alpha_qed_,
                .alpha_s = value_of(point, layout_.alpha_s),
                .particles = with_history(scratch.legs, scratch.resonances),
                .scales = scales.all(flavours.legs, objects_)};
    }

    double bias_at(const UnweightedPoints::Point& point) const {
        if (!setup_.card.bias) return 1;
        const FinalState& state = integrand_.final_state();
        Momenta momenta;
        for (const LegIndex leg : LegIndex::below(state.legs.size())) {
            FourVector<double> p = momentum_of(point, leg);
            if (setup_.collider.moves())
                p = in_laboratory(p, value_of(point, layout_.exp_rapidity), value_of(point, layout_.orientation));
            momenta.push_back({p.e, p.x, p.y, p.z});
        }
        return bias_of(setup_, state, momenta).constant();
    }

  private:
    /// What an event needs of its subprocess.
    struct Flavours {
        std::vector<int> legs;
        int process_number;
    };
    /// The lists that one event needs, whose memory serves the next event again.
    struct Scratch {
        /// These are in the order of the prototype's legs.
        std::vector<LegLabel> labels;
        /// These are in the partons' rest frame.
        std::vector<FourVector<double>> momenta;
        std::vector<Event::Particle> legs;
        std::vector<FinalState::Resonance> resonances;
    };

    std::vector<Flavours> flavours_of(std::size_t initial_state, bool swapped) const {
        std::vector<Flavours> all;
        for (const Subprocess* member : integrand_.members_with(initial_state, swapped))
            all.push_back({member->legs(), member->process_number()});
        return all;
    }

    double value_of(const UnweightedPoints::Point& point, Column column) const {
        HEMERA_EXPECT(point.values.size() == layout_.recorded().size());
        return point.values[layout_.recorded().offset_of(column)];
    }
    /// A leg's momentum in the partons' rest frame.
    FourVector<double> momentum_of(const UnweightedPoints::Point& point, LegIndex leg) const {
        const std::size_t first = layout_.recorded().offset_of(layout_.momenta[4 * leg.value()]);
        return FourVector<double>::from(std::span(point.values).subspan(first));
    }

    FourVector<double> in_frame_of_helicities(const UnweightedPoints::Point& point, LegIndex leg) const {
        if (kernel_.frame.empty()) return momentum_of(point, leg);
        FourVector<double> system;
        for (const LegIndex part : kernel_.frame) system += momentum_of(point, part);
        return momentum_of(point, leg).boosted(system.reversed(), 1 / std::sqrt(system.mass_squared()));
    }

    void fill_legs(Scratch& scratch, const UnweightedPoints::Point& point, const Flavours& flavours,
                   std::span<const double> row) const {
        const FinalState& state = integrand_.final_state();
        scratch.labels.resize(state.legs.size());
        scratch.momenta.resize(state.legs.size());
        scratch.legs.resize(state.legs.size());
        labels_.decode(row, scratch.labels);
        const double exp_rapidity = value_of(point, layout_.exp_rapidity);
        const double orientation = value_of(point, layout_.orientation);
        for (auto drawn = scratch.labels.begin(); const auto [leg, is_crossed] : crossing_.legs) {
            const FourVector<double> partonic = momentum_of(point, leg);
            const LegLabel label = is_crossed ? drawn++->crossed() : *drawn++;
            scratch.momenta[leg] = partonic;
            scratch.legs[leg] = {
                .pdg = flavours.legs[leg],
                .status = leg.value() < state.incoming ? Event::incoming : Event::outgoing,
                .colours = {colour_tag(label.colour), colour_tag(label.anticolour)},
                .momentum = setup_.collider.moves() ? in_laboratory(partonic, exp_rapidity, orientation) : partonic,
                .mass = state.legs[leg].mass,
                .helicity = label.helicity};
        }
    }

    const Setup& setup_;
    const CrossSection& integrand_;
    const CrossSection::Columns& layout_;
    double alpha_qed_ = setup_.model.alpha_qed();
    const LabelKernel& kernel_;
    const EventLabels& labels_;
    Crossing crossing_;
    ResonanceHistory history_;
    std::vector<LegSet> objects_ = objects_of(integrand_.final_state());
    /// The subprocesses of each initial state, with the beams as they are and with them swapped.
    std::vector<std::array<std::vector<Flavours>, 2>> flavours_;
};

EventBuilder::EventBuilder(const Setup& setup, const std::vector<std::unique_ptr<CrossSection>>& integrands,
                           const std::vector<std::size_t>& event_counts, Device& host, const Dispatcher& dispatcher)
    : host_(host), recorders_(integrands.size()) {
    HEMERA_EXPECT(event_counts.size() == integrands.size());
    // A gridpack's jobs share their stored kernels, so there the prototypes are chosen among all classes.
    const StoredWork* const stored = setup.card.stored_work.get();
    std::vector<std::size_t> places;
    std::vector<const AmplitudeClass*> classes;
    for (std::size_t i = 0; i < integrands.size(); ++i) {
        if (event_counts[i] == 0 && stored == nullptr) continue;
        places.push_back(i);
        classes.push_back(&integrands[i]->members());
    }
    const std::vector<Crossing> crossings = recall_crossings(setup, classes);
    std::map<std::size_t, LabelKernel*> by_prototype;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        if (stored != nullptr && !stored->is_being_filled && event_counts[places[i]] == 0) continue;
        const std::size_t prototype = crossings[i].prototype;
        LabelKernel*& kernel = by_prototype[prototype];
        if (kernel == nullptr)
            kernel = kernels_.emplace_back(std::make_unique<LabelKernel>(kernels_.size(), classes[prototype]->front()))
                         .get();
        kernel->has_crossings = std::ranges::count(crossings, prototype, &Crossing::prototype) > 1;
        kernel->events += event_counts[places[i]];
    }
    dispatcher.team().for_each(kernels_.size(), [&](std::size_t i) { kernels_[i]->trace(setup); });
    dispatcher.team().for_each(classes.size(), [&](std::size_t i) {
        if (event_counts[places[i]] == 0) return;
        recorders_[places[i]] = std::make_unique<Recorder>(setup, *integrands[places[i]],
                                                           *by_prototype.at(crossings[i].prototype), crossings[i]);
    });
    load_kernels(dispatcher);
}

void EventBuilder::load_kernels(const Dispatcher& dispatcher) {
    std::vector<jit::Kernel> light;
    std::vector<jit::Kernel> heavy;
    for (const std::unique_ptr<LabelKernel>& kernel : kernels_) {
        jit::Kernel traced = kernel->labels.value().take_kernel();
        kernel->is_on_host =
            static_cast<double>(traced.operations) * static_cast<double>(kernel->events) < least_operations_for_devices;
        (kernel->is_on_host ? light : heavy).push_back(std::move(traced));
    }
    const Programs on_host = host_.load(std::move(light));
    const Programs on_devices = dispatcher.load(std::move(heavy));
    auto next_on_host = on_host.begin();
    auto next_on_devices = on_devices.begin();
    for (const std::unique_ptr<LabelKernel>& kernel : kernels_)
        kernel->recipe.programs = {*(kernel->is_on_host ? next_on_host : next_on_devices)++};
}

EventBuilder::~EventBuilder() = default;

bool EventBuilder::uses_devices() const {
    return std::ranges::any_of(kernels_, [](const auto& kernel) { return !kernel->is_on_host; });
}

EventBuilder::Work::Work(const EventBuilder& builder, std::span<const UnweightedPoints::Point> points,
                         ItemRandom random)
    : builder_(builder), points_(points), random_(random) {
    HEMERA_EXPECT(points.size() <= Sweep::most_points);
    constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
    std::vector<std::size_t> sweep_of_kernel(builder.kernels_.size(), none);
    places_.reserve(points.size());
    for (const UnweightedPoints::Point& point : points) {
        HEMERA_EXPECT(builder.recorders_[point.integrand] != nullptr);
        const Recorder& recorder = *builder.recorders_[point.integrand];
        const LabelKernel& kernel = recorder.kernel();
        std::vector<Sweep>& sweeps = kernel.is_on_host ? on_host_ : for_devices_;
        std::size_t& sweep = sweep_of_kernel[kernel.number];
        if (sweep == none) {
            sweep = sweeps.size();
            sweeps.push_back({&kernel.recipe});
        }
        places_.push_back({kernel.is_on_host, sweep, sweeps[sweep].points()});
        recorder.add_to(sweeps[sweep], point, random_);
    }
}

std::vector<Event> EventBuilder::Work::events(const std::vector<Sweep>& done, double total) {
    Sweeps own;
    for (Sweep& sweep : on_host_) own.push_back(&sweep);
    builder_.host_.make_queue()->run_and_wait(own);

    std::vector<Event> events;
    events.reserve(points_.size());
    for (const Place& place : places_) {
        const UnweightedPoints::Point& point = points_[events.size()];
        const Sweep& sweep = (place.is_on_host ? on_host_ : done)[place.sweep];
        const std::size_t width = sweep.recipe->kept.size();
        const std::span row = std::span(sweep.rows).subspan(place.row * width, width);
        const Recorder& recorder = *builder_.recorders_[point.integrand];
        events.push_back(recorder.record(point, row, random_));
        events.back().weight = point.weight * total / recorder.bias_at(point);
    }
    return events;
}

}  // namespace hemera
