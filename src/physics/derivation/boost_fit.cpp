#include "physics/derivation/boost_fit.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "physics/derivation/matching.hpp"
#include "physics/derivation/maximise.hpp"
#include "physics/derivation/resonance_groups.hpp"

namespace hemera::derivation {

namespace {

/// All terms of the fit follow Student's t with this many degrees of freedom, since radiation has long tails.
constexpr double tail_degrees = 3;

Vector total_of(const std::vector<Parton>& partons) {
    Vector total;
    for (const Parton& parton : partons) total += parton.momentum;
    return total;
}

/// A set of partons that is boosted as a whole.
struct RigidSet {
    RigidSet(const std::vector<Parton>& partons, std::vector<std::size_t> indices) : members(std::move(indices)) {
        Vector total;
        for (const std::size_t i : members) total += partons[i].momentum;
        const double transverse_mass = std::sqrt(std::max(total.e * total.e - total.z * total.z, 1e-6));
        along_beam = {std::hypot(1, total.z / transverse_mass), 0, 0, total.z / transverse_mass};
        mass = std::sqrt(std::max(total.mass_squared(), 1.0));
    }

    /// The boost's numbers are x, y and z of a four-velocity. The transverse part acts where the set has no total pz.
    void move(std::span<const double> boost, std::vector<Vector>& momenta) const {
        const Vector across{std::sqrt(1 + boost[0] * boost[0] + boost[1] * boost[1]), boost[0], boost[1], 0};
        const Vector outwards = Vector{std::sqrt(1 + boost[2] * boost[2]), 0, 0, boost[2]}.boosted(along_beam, 1);
        for (const std::size_t i : members)
            momenta[i] = momenta[i].boosted(along_beam.reversed(), 1).boosted(across, 1).boosted(outwards, 1);
    }

    std::vector<std::size_t> members;
    Vector along_beam;
    double mass;
};

/// One measurement or prior in the linearised fit.
struct Residual {
    BoostScales::Term term;
    /// The value, and its derivatives by the parameters with their sign reversed. Both include the root of the weight.
    double value;
    Numbers slopes;
};

/// Iteratively reweighted least squares. The pairs are made anew at each step, within a radius that shrinks.
class BoostFit {
  public:
    struct State {
        Numbers boosts;
        /// The log-likelihood, relative to that with no boost and no pair.
        double score = 0;
        std::vector<Residual> residuals{};
    };

    BoostFit(const TruthEvent& event, const Model& model, double radius, const BoostScales& scales)
        : event_(event), objects_(bearings_of(event.reco)), radius_(radius), scales_(scales) {
        std::vector<std::size_t> all(event.partons.size());
        std::iota(all.begin(), all.end(), 0);
        for (const std::vector<std::size_t>& group : resonance_groups(event.partons, model)) {
            if (group.size() < all.size()) sets_.emplace_back(event.partons, group);
        }
        sets_.emplace_back(event.partons, all);
    }

    /// One hard emission causes most large boosts. So each set's recoil against each leading object is tried as a
    /// start.
    State best() const {
        constexpr std::size_t most_starts_of_kind = 8;
        State best = from(Numbers(size()));
        for (const std::vector<RecoObject>& objects : event_.reco.objects) {
            for (const RecoObject& object : objects | std::views::take(most_starts_of_kind)) {
                for (std::size_t set = 0; set < sets_.size(); ++set) {
                    Numbers start(size());
                    start[3 * set] = -object.momentum.x.constant() / sets_[set].mass;
                    start[3 * set + 1] = -object.momentum.y.constant() / sets_[set].mass;
                    State other = from(start);
                    if (other.score > best.score) best = std::move(other);
                }
            }
        }
        return best;
    }

    std::vector<Vector> momenta(const Numbers& boosts) const {
        std::vector<Vector> momenta(event_.partons.size());
        std::ranges::transform(event_.partons, momenta.begin(), &Parton::momentum);
        for (std::size_t set = 0; set < sets_.size(); ++set)
            sets_[set].move(std::span(boosts).subspan(3 * set), momenta);
        return momenta;
    }

    Factorised precision(const State& state) const {
        Numbers matrix(size() * size());
        for (const Residual& residual : state.residuals) {
            for (std::size_t i = 0; i < size(); ++i) {
                for (std::size_t j = 0; j <= i && residual.slopes[i] != 0; ++j)
                    matrix[size() * i + j] += residual.slopes[i] * residual.slopes[j];
            }
        }
        return {std::move(matrix), size()};
    }

    std::size_t size() const { return 3 * sets_.size(); }

  private:
    static double cost(double squared_pull, double dimensions) {
        return (tail_degrees + dimensions) / 2 * std::log1p(squared_pull / tail_degrees);
    }
    static double root_of_weight(double square, double variance, double dimensions) {
        return std::sqrt((tail_degrees + dimensions) / (tail_degrees * variance + square));
    }

    State from(Numbers boosts) const {
        for (const double widening : {3.0, 2.5, 2.0, 1.5, 1.0, 1.0}) {
            const State state = at(boosts, widening * radius_);
            Numbers gradient(size());
            for (const Residual& residual : state.residuals) {
                for (std::size_t i = 0; i < size(); ++i) gradient[i] += residual.value * residual.slopes[i];
            }
            const Numbers change = precision(state).solve(gradient);
            for (std::size_t i = 0; i < size(); ++i) boosts[i] += std::clamp(change[i], -0.5, 0.5);
        }
        return at(boosts, radius_);
    }

    State at(const Numbers& boosts, double radius) const {
        State state{boosts};
        for (std::size_t set = 0; set + 1 < sets_.size(); ++set) add_prior(BoostScales::resonance, 3 * set, 3, state);
        add_prior(BoostScales::transverse, size() - 3, 2, state);
        add_prior(BoostScales::longitudinal, size() - 1, 1, state);
        add_pairs(radius, state);
        return state;
    }

    void add_prior(BoostScales::Term term, std::size_t first, std::size_t count, State& state) const {
        const auto own = std::span(state.boosts).subspan(first, count);
        const double square = std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
        const double variance = scales_.widths[term] * scales_.widths[term];
        const double root = root_of_weight(square, variance, static_cast<double>(count));
        state.score -= cost(square / variance, static_cast<double>(count));
        for (std::size_t i = first; i < first + count; ++i)
            state.residuals.emplace_back(Residual{term, -root * state.boosts[i], Numbers(size())}).slopes[i] = root;
    }

    /// A jet's direction improves as the root of its pT.
    void add_pairs(double radius, State& state) const {
        constexpr double nudge = 1e-6;
        std::vector<Parton> partons = event_.partons;
        for (std::size_t i = 0; const Vector& p : momenta(state.boosts)) partons[i++].momentum = p;
        std::vector<std::vector<Vector>> nudged;
        for (std::size_t i = 0; i < size(); ++i) {
            Numbers boosts = state.boosts;
            boosts[i] += nudge;
            nudged.push_back(momenta(boosts));
        }
        for (const Pair& pair : closest_pairs(partons, objects_, radius)) {
            const Vector& p = partons[pair.parton].momentum;
            const bool is_jet = partons[pair.parton].species->colour != 1;
            const BoostScales::Term term = is_jet ? BoostScales::jet_angle : BoostScales::lepton_angle;
            const double variance = std::pow(scales_.widths[term], 2) * (is_jet ? 50 / std::max(pt_of(p), 5.0) : 1);
            const double square = pair.offset.dot(pair.offset);
            const double root = root_of_weight(square, variance, 2);
            Residual in_eta{term, root * pair.offset.eta, Numbers(size())};
            Residual in_phi{term, root * pair.offset.phi, Numbers(size())};
            const double inverse_size = 1 / std::sqrt(p.spatial_dot(p));
            for (std::size_t i = 0; i < size(); ++i) {
                const Vector change = (nudged[i][pair.parton] - p) * (root / nudge);
                in_eta.slopes[i] = (change.z - p.z * (p.x * change.x + p.y * change.y) / p.pt_squared()) * inverse_size;
                in_phi.slopes[i] = (p.x * change.y - p.y * change.x) / p.pt_squared();
            }
            state.residuals.push_back(std::move(in_eta));
            state.residuals.push_back(std::move(in_phi));
            // A lepton has no rivals, so it is worth following much further than a jet.
            const double reach = is_jet ? radius : 5 * radius;
            state.score += cost(reach * reach / variance, 2) - cost(square / variance, 2);
        }
    }

    const TruthEvent& event_;
    ObjectBearings objects_;
    double radius_;
    BoostScales scales_;
    /// The resonances come first, and the whole event last.
    std::vector<RigidSet> sets_;
};

/// Scales each width so that its terms' sum of squares equals their degrees of freedom, of which the fit uses up some.
BoostScales refined(BoostScales scales, std::span<const TruthEvent> events, const Model& model, double radius) {
    constexpr double least_width = 1e-3;
    std::array<double, BoostScales::terms> squares{};
    std::array<double, BoostScales::terms> freedom{};
    for (const TruthEvent& event : events) {
        const BoostFit fit(event, model, radius, scales);
        const BoostFit::State best = fit.best();
        const Factorised precision = fit.precision(best);
        for (const auto& [term, value, slopes] : best.residuals) {
            squares[term] += value * value;
            freedom[term] += 1 - std::inner_product(slopes.begin(), slopes.end(), precision.solve(slopes).begin(), 0.0);
        }
    }
    for (std::size_t term = 0; term < BoostScales::terms; ++term) {
        if (freedom[term] > 5)
            scales.widths[term] = std::max(scales.widths[term] * std::sqrt(squares[term] / freedom[term]), least_width);
    }
    return scales;
}

}  // namespace

bool are_before_recoil(const std::vector<TruthEvent>& events) {
    // NanoAOD rounds the partons' momenta to about 1e-4 of their size.
    const auto is_balanced = [](const TruthEvent& event) {
        const Vector total = total_of(event.partons);
        return total.pt_squared() < 1e-5 * total.mass_squared();
    };
    return 2 * std::ranges::count_if(events, is_balanced) > std::ssize(events);
}

BoostScales BoostScales::of(const std::vector<TruthEvent>& events, const Model& model, double radius) {
    constexpr std::size_t enough_events = 250;
    BoostScales scales;
    for (int pass = 0; pass < 6; ++pass)
        scales = refined(scales, std::span(events).first(std::min(events.size(), enough_events)), model, radius);
    return scales;
}

void boost_partons(TruthEvent& event, const Model& model, double radius, const BoostScales& scales) {
    constexpr double nudge = 1e-3;
    const BoostFit fit(event, model, radius, scales);
    const BoostFit::State best = fit.best();
    const Factorised precision = fit.precision(best);
    const std::vector<Vector> momenta = fit.momenta(best.boosts);
    std::vector<Parton> partons = event.partons;
    for (std::size_t axis = 0; axis < fit.size(); ++axis) {
        Numbers unit(fit.size());
        unit[axis] = nudge;
        Numbers boosts = precision.back_substitute(unit);
        std::ranges::transform(boosts, best.boosts, boosts.begin(), std::plus());
        const std::vector<Vector> moved = fit.momenta(boosts);
        for (std::size_t i = 0; i < partons.size(); ++i)
            partons[i].errors.push_back((moved[i] - momenta[i]) * (1 / nudge));
    }
    for (std::size_t i = 0; i < partons.size(); ++i) partons[i].momentum = momenta[i];
    event.partons = std::move(partons);
}

}  // namespace hemera::derivation
