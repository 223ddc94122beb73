#include "physics/decays/decay_step.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/weighted_choice.hpp"
#include "physics/amplitude/helicity_draw.hpp"
#include "physics/decays/colour_components.hpp"
#include "physics/decays/step_phase_space.hpp"

namespace hemera {

namespace {

Reals values_in(ColumnRange range) {
    Reals values;
    for (std::size_t i = 0; i < range.size(); ++i) values.push_back(range[i].read());
    return values;
}

Complex combination_of(const ColourBasis::Coordinates& coefficients, const ColourTiles& amplitudes, std::size_t state) {
    Complex sum;
    for (const auto& [element, coefficient] : coefficients) sum += Real(coefficient) * amplitudes[element][state];
    return sum;
}

}  // namespace

/// Holds what is needed only while the kernel is traced.
class DecayStep::Tracer {
  public:
    Tracer(const Subprocess& step, LegSet unstable, const Cuts& cuts)
        : cuts_(cuts),
          unstable_(unstable),
          averaging_(1 / (step.symmetry_factor() * std::abs(cuts.model().particle(step.incoming[0]).colour))),
          phase_space_(Skeleton(cuts.model(), step, DiagramSplit::at_first_leg), cuts, unstable),
          plan_(Skeleton(cuts.model(), step), SuppressedFlows::apart),
          tiling_(plan_.skeleton),
          basis_(plan_.skeleton),
          components_(colour_components(plan_.basis)) {}

    const RecursionPlan& plan() const { return plan_; }
    const Tiling& tiling() const { return tiling_; }

    Columns columns(std::size_t flows) const {
        const LegSet legs = plan_.skeleton.all_legs();
        Columns columns;
        columns.parent = columns.range(4);
        columns.masses = columns.range(legs.size());
        columns.random = columns.range(phase_space_.dimensions());
        columns.momenta = columns.range(4 * legs.size());
        columns.amplitudes = columns.range(2 * tiling_.state_count(legs) * components_.size());
        columns.flows = columns.range(flows > 1 ? flows : 0);
        return columns;
    }

    void trace(const Columns& columns, const std::vector<LeadingFlow>& flows, double alpha_s) const {
        const Reals masses = values_in(columns.masses);
        const StepPhaseSpace::Point point =
            phase_space_.sample(Momentum::from(values_in(columns.parent)), masses, values_in(columns.random));
        MomentaColumns(columns.momenta.first(), point.momenta).write(point.momenta);

        BerendsGieleRecursion recursion(plan_, tiling_, options_for(masses), point.momenta, parameter(alpha_s));
        const ColourTiles amplitudes = helicity_amplitudes(recursion, tiling_, basis_);
        columns.weight.write(point.volume * square(recursion.common_factor()) * parameter(averaging_ / 2));
        write_amplitudes(columns.amplitudes, amplitudes);
        for (std::size_t flow = 0; flow < columns.flows.size(); ++flow) {
            Real weight = 0;
            for (std::size_t state = 0; state < amplitudes[0].size(); ++state) {
                const Complex partial = combination_of(flows[flow].coefficients, amplitudes, state);
                weight += square(partial.re) + square(partial.im);
            }
            columns.flows[flow].write(weight);
        }
    }

  private:
    AmplitudeOptions options_for(const Reals& masses) const {
        AmplitudeOptions options{.widths = {.choice = Widths::all, .veto = cuts_.settings().bwcutoff}};
        for (const LegIndex leg : plan_.skeleton.all_legs()) {
            // A Majorana fermion's mass may be negative.
            const double nominal = plan_.skeleton.leg_particle(leg).mass;
            const bool varies = leg.value() == 0 || unstable_.contains(leg);
            options.leg_masses.push_back(varies ? std::copysign(1.0, nominal) * masses[leg] : parameter(nominal));
        }
        return options;
    }

    void write_amplitudes(ColumnRange columns, const ColourTiles& amplitudes) const {
        const LegSet legs = plan_.skeleton.all_legs();
        const LegSet open = unstable_.with(LegIndex(0));
        std::size_t column = 0;
        for (const ColourBasis::Coordinates& component : components_) {
            for (const SpinState slow : tiling_.states_of(legs - open)) {
                for (const SpinState fast : tiling_.states_of(open)) {
                    const Complex amplitude =
                        combination_of(component, amplitudes, tiling_.place_of(slow | fast, legs));
                    columns[column++].write(amplitude.re);
                    columns[column++].write(amplitude.im);
                }
            }
        }
    }

    const Cuts& cuts_;
    LegSet unstable_;
    /// The average over the parent's colours, divided by the symmetry factor.
    double averaging_;
    StepPhaseSpace phase_space_;
    RecursionPlan plan_;
    Tiling tiling_;
    HelicityBasis basis_;
    std::vector<ColourBasis::Coordinates> components_;
};

DecayStep::DecayStep(const Subprocess& step, LegSet unstable, const Cuts& cuts, double alpha_s, Device& host)
    : stable_(cuts.state().outgoing() - unstable) {
    const Tracer tracer(step, unstable, cuts);
    const Skeleton& skeleton = tracer.plan().skeleton;
    if (!skeleton.interferences.empty())
        throw InputError("a decay cannot select interference terms. Remove the conditions on squared orders.");
    for (const LegIndex leg : skeleton.all_legs()) helicities_.push_back(skeleton.helicities(leg));
    unstable_states_ = tracer.tiling().state_count(unstable);
    flows_ = leading_flows(tracer.plan());
    columns_ = tracer.columns(flows_.size());
    // If colour forbids every diagram, there are no amplitudes, and so the width comes out as zero.
    const auto body = [&] {
        tracer.plan().amplitudes.empty() ? columns_.weight.write(0) : tracer.trace(columns_, flows_, alpha_s);
    };
    program_ = host.load_one(jit::trace(body));
}

void DecayStep::read_amplitudes(const Batch& batch, std::size_t point,
                                std::vector<std::complex<double>>& amplitudes) const {
    amplitudes.resize(columns_.amplitudes.size() / 2);
    for (std::size_t i = 0; i < amplitudes.size(); ++i)
        amplitudes[i] = {batch[columns_.amplitudes[2 * i]][point], batch[columns_.amplitudes[2 * i + 1]][point]};
}

void DecayStep::label(const Batch& batch, std::size_t point, std::size_t outcome, double random,
                      std::span<LegLabel> labels) const {
    std::vector<double> weights(columns_.flows.size());
    for (std::size_t flow = 0; flow < weights.size(); ++flow) weights[flow] = batch[columns_.flows[flow]][point];
    std::ranges::copy(flows_.at(weights.empty() ? 0 : draw_index(weights, random)).labels, labels.begin());
    for (const LegIndex leg : stable_) {
        labels[leg].helicity = helicities_[leg][outcome % helicities_[leg].size()];
        outcome /= helicities_[leg].size();
    }
}

}  // namespace hemera
