#include "jobs/generate/event_builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

namespace hemera {

namespace {

/// The most numbers that one batch of amplitudes holds, which bounds its memory.
constexpr std::size_t values_per_batch = 1 << 18;

/// Reads the values that an unweighted point has kept, by the columns of its integrand.
class RecordedValues {
  public:
    RecordedValues(const UnweightedPoints::Point& point, const CrossSection& integrand)
        : values_(point.values), recorded_(integrand.layout().recorded()), momenta_(integrand.layout().momenta) {
        HEMERA_EXPECT(values_.size() == recorded_.size());
    }

    double operator[](Column column) const { return values_[recorded_.offset_of(column)]; }
    /// A leg's momentum in the partons' rest frame.
    FourVector<double> momentum(LegIndex leg) const {
        return FourVector<double>::from(values_.subspan(recorded_.offset_of(momenta_[4 * leg.value()])));
    }

  private:
    std::span<const double> values_;
    ColumnRange recorded_;
    ColumnRange momenta_;
};

/// Turns a colour line of a LegLabel into a Les Houches colour tag, which starts from 501 by custom.
int colour_tag(int line) {
    constexpr int first_tag = 501;
    return line == 0 ? 0 : (line > 0 ? 1 : -1) * (first_tag + std::abs(line) - 1);
}

/// The record of a resonance. There is none if the colours of its products do not add up to its own.
std::optional<Event::Particle> parent_of(const FinalState::Resonance& resonance,
                                         const std::vector<Event::Particle>& legs) {
    Event::Particle parent{resonance.particle->pdg, Event::resonance};
    // These are the colour lines (0) and the anticolour lines (1) that do not end among the products. A sextet's second
    // line is stored on the other side, with a minus sign.
    std::array<std::set<int>, 2> open;
    for (const LegIndex leg : resonance.legs) {
        parent.momentum += legs[leg].momentum;
        for (const std::size_t side : {0, 1}) {
            const int line = std::abs(legs[leg].colours[side]);
            const std::size_t own = legs[leg].colours[side] < 0 ? 1 - side : side;
            if (line != 0 && open[1 - own].erase(line) == 0) open[own].insert(line);
        }
    }
    const int colour = resonance.particle->colour;
    for (const std::size_t side : {0, 1}) {
        // An octet has one line on each side. A triplet has one and a sextet two, on the side that their sign gives.
        const int expected = colour == 8 ? 1 : std::max(side == 0 ? colour / 3 : -colour / 3, 0);
        if (std::ssize(open[side]) != expected) return std::nullopt;
        if (expected > 0) parent.colours[side] = *open[side].begin();
        if (expected > 1) parent.colours[1 - side] = -*open[side].rbegin();
    }
    parent.mass = std::sqrt(parent.momentum.mass_squared());
    return parent;
}

/// Lists the incoming particles, then the resonances from the outermost in, and then the outgoing particles. Each gets
/// as its mother the innermost resonance that it comes from, or else the incoming particles.
std::vector<Event::Particle> with_history(const std::vector<Event::Particle>& legs, std::size_t incoming,
                                          std::vector<FinalState::Resonance> resonances) {
    std::vector<Event::Particle> particles(legs.begin(), legs.begin() + static_cast<std::ptrdiff_t>(incoming));
    std::vector<std::pair<LegSet, int>> parents;
    const auto add = [&](Event::Particle particle, LegSet products) {
        particle.mothers = {1, static_cast<int>(incoming)};
        for (const auto& [held, number] : parents) {
            if (held.contains(products)) particle.mothers = {number, number};
        }
        particles.push_back(particle);
    };
    std::ranges::sort(resonances, {}, [](const FinalState::Resonance& resonance) {
        return std::pair(-static_cast<int>(resonance.legs.size()), resonance.legs);
    });
    for (const FinalState::Resonance& resonance : resonances) {
        const std::optional<Event::Particle> parent = parent_of(resonance, legs);
        if (!parent) continue;
        add(*parent, resonance.legs);
        parents.emplace_back(resonance.legs, static_cast<int>(particles.size()));
    }
    for (const LegIndex leg : LegSet::below(legs.size()) - LegSet::below(incoming)) add(legs[leg], LegSet::of(leg));
    return particles;
}

/// Copies alpha_s and the momenta of an unweighted point to one place in a batch of the kernel of EventLabels.
void set_label_inputs(const UnweightedPoints::Point& point, const CrossSection& integrand,
                      const AmplitudeColumns& inputs, Batch& batch, std::size_t place) {
    const RecordedValues values(point, integrand);
    batch[inputs.alpha_s][place] = values[integrand.layout().alpha_s];
    for (const LegIndex leg : LegIndex::below(integrand.final_state().legs.size()))
        set_momentum_in(batch, inputs.momenta, leg, place, values.momentum(leg));
}

}  // namespace

EventBuilder::EventBuilder(const Setup& setup, const std::vector<std::unique_ptr<CrossSection>>& integrands,
                           Device& device)
    : setup_(setup), integrands_(integrands), histories_(integrands.size()) {
    std::vector<jit::Kernel> kernels;
    for (const auto& integrand : integrands_) {
        const AmplitudeOptions options{.widths = setup.width_rules(), .has_beams_along_z = true};
        labels_.push_back(std::make_unique<EventLabels>(setup.model, integrand->members()[0], options));
        kernels.push_back(labels_.back()->take_kernel());
    }
    programs_ = device.load(std::move(kernels));
}

std::vector<Event> EventBuilder::build(const std::vector<UnweightedPoints::Point>& points, double total,
                                       ItemRandom random) const {
    std::map<std::size_t, std::vector<std::size_t>> by_integrand;
    for (std::size_t i = 0; i < points.size(); ++i) by_integrand[points[i].integrand].push_back(i);
    std::vector<Event> events(points.size());
    thread_local Batch batch;
    for (const auto& [integrand, indices] : by_integrand) {
        const EventLabels& labels = *labels_[integrand];
        const std::size_t at_once = 8 * std::max<std::size_t>(1, values_per_batch / 8 / labels.columns());
        for (std::size_t first = 0; first < indices.size(); first += at_once) {
            batch.reshape(labels.columns(), std::min(at_once, indices.size() - first));
            for (std::size_t i = 0; i < batch.size(); ++i)
                set_label_inputs(points[indices[first + i]], *integrands_[integrand], labels.inputs(), batch, i);
            programs_[integrand]->run(batch, {});
            for (std::size_t i = 0; i < batch.size(); ++i) {
                const UnweightedPoints::Point& point = points[indices[first + i]];
                const std::vector<LegLabel> drawn = labels.draw(batch, i, {random(), random()});
                Event& event = events[indices[first + i]] = record(point, drawn, random);
                event.weight = point.weight * total;
            }
        }
    }
    return events;
}

const ResonanceHistory& EventBuilder::history_of(std::size_t integrand) const {
    HistoryOnDemand& entry = histories_[integrand];
    std::call_once(entry.once, [&] {
        const Subprocess& subprocess = integrands_[integrand]->members()[0];
        entry.history.emplace(Skeleton(setup_.model, subprocess, DiagramSplit::at_first_leg),
                              integrands_[integrand]->final_state(),
                              ResonanceHistory::Rules{.widths = setup_.widths(),
                                                      .bwcutoff = setup_.cut_settings().bwcutoff,
                                                      .forbidden_on_shell = subprocess.rules->forbidden_on_shell,
                                                      .contact_mass = setup_.collider.energy.greatest});
    });
    return entry.history.value();
}

Event EventBuilder::record(const UnweightedPoints::Point& point, const std::vector<LegLabel>& labels,
                           ItemRandom& random) const {
    const CrossSection& integrand = *integrands_[point.integrand];
    const CrossSection::Columns& layout = integrand.layout();
    const RecordedValues values(point, integrand);
    const bool swapped = values[layout.orientation] < 0;
    // The integrand has picked the incoming flavours. The subprocesses that have these are equally likely.
    const std::vector<const Subprocess*> members =
        integrand.members_with(static_cast<std::size_t>(values[layout.initial_state]), swapped);
    const Subprocess& subprocess = *members.at(random.below(members.size()));

    std::vector<FourVector<double>> momenta;
    std::vector<Event::Particle> legs;
    for (const int pdg : subprocess.legs()) {
        const LegIndex leg(legs.size());
        const FourVector<double> partonic = momenta.emplace_back(values.momentum(leg));
        const FourVector<double> laboratory =
            setup_.collider.pdf ? in_laboratory(partonic, values[layout.exp_rapidity], values[layout.orientation])
                                : partonic;
        legs.push_back({.pdg = pdg,
                        .status = leg.value() < subprocess.incoming.size() ? Event::incoming : Event::outgoing,
                        .colours = {colour_tag(labels[leg].colour), colour_tag(labels[leg].anticolour)},
                        .momentum = laboratory,
                        .mass = integrand.final_state().legs[leg].mass,
                        .helicity = labels[leg].helicity});
    }
    std::vector<FinalState::Resonance> resonances;
    history_of(point.integrand).draw(momenta, random(), resonances);
    if (swapped) std::swap(legs[0], legs[1]);
    return {.process = subprocess.process_number(),
            .scale = values[layout.scale],
            .alpha_qed = setup_.model.alpha_qed(),
            .alpha_s = values[layout.alpha_s],
            .particles = with_history(legs, subprocess.incoming.size(), resonances)};
}

}  // namespace hemera
