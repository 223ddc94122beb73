#include "physics/detector/radiation.hpp"

#include <cmath>
#include <numbers>

#include "physics/detector/object_kind.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

constexpr double max_mean_radiated = 10;
constexpr double negligible_multiplicity = 1e-12;
/// A kernel gives an event no further object if that is less likely than this share of having as many as it needs. So
/// many seldom change the selection, unless that rests on radiation: it then favours them, since only some pass.
constexpr double rarest_in_kernel = 3e-3;
constexpr double rarest_in_kernel_if_needed = 1e-5;

/// Integrates a function over [0, 1] by the trapezoid rule, and halves each step in which the function changes. That
/// finds the edges of a selection, so that the result is smooth in the detector's parameters.
class EdgeFinder {
  public:
    EdgeFinder(std::function<double(double)> function, double tolerance)
        : function_(std::move(function)), tolerance_(tolerance) {}

    double integral() const {
        constexpr double margin = 1e-9;
        return over({margin, function_(margin)}, {1 - margin, function_(1 - margin)});
    }

  private:
    struct Node {
        double x;
        double value;
    };

    double over(Node low, Node high) const {
        constexpr double widest_step = 1.0 / 16;
        const double width = high.x - low.x;
        const double middle = low.x + width / 2;
        if (width < widest_step && std::abs(high.value - low.value) * width < tolerance_)
            return width * (low.value + high.value) / 2;
        const Node between{middle, function_(middle)};
        return over(low, between) + over(between, high);
    }

    std::function<double(double)> function_;
    double tolerance_;
};

}  // namespace

Radiation::Radiation(const Entry& table, const FormulaScope& scope)
    : mean_(scope.constant_of(table.required("mean"))),
      pt_(table.required("pt"), "pt", scope),
      eta_(table.required("eta"), "eta", scope) {
    table.allow_only({"mean", "pt", "eta", "flavours"});
    if (!(mean_ >= 1e-9 && mean_ <= max_mean_radiated))
        table.required("mean").fail(fmt::format("from 1e-9 to {}", max_mean_radiated));
    if (pt_.low() < 0) table.required("pt").fail("a spectrum that starts at 0 or above");
    if (const Entry* flavours = table.find("flavours")) {
        auto& [b, c, other] = shares_;
        flavours->read(
            {{"b", [&](const Entry& e) { b = e.between(0, 1); }}, {"c", [&](const Entry& e) { c = e.between(0, 1); }}});
        other = 1 - b - c;
        if (other < 0) flavours->fail("shares that add up to at most 1");
    }
    double poisson = std::exp(-mean_);
    double rest = 1 - poisson;
    while (rest > negligible_multiplicity) {
        at_least_.push_back(rest);
        poisson *= mean_ / static_cast<double>(at_least_.size());
        rest -= poisson;
    }
}

double Radiation::density(const ObjectKind& kind, const RecoObject& object) const {
    Real labels = kind.tagger ? 0 : 1;
    for (const JetFlavour flavour : jet_flavours) {
        if (kind.tagger) labels += share_of(flavour) * kind.tagger->probability(flavour, object);
    }
    if (kind.may_be_positive && kind.may_be_negative && !object.charge.is(0)) labels *= 0.5;
    if (kind.has_lepton_flavours && !object.flavour.is(0)) labels *= 0.5;
    const Real of_pt = pt_.density(transverse_momentum(object.momentum) / kind.energy_scale) / kind.energy_scale;
    return mean_ * (of_pt * eta_.density(pseudorapidity(object.momentum)) * labels).constant() / (2 * std::numbers::pi);
}

RecoObject Radiation::object_at(const ObjectKind& kind, Real pt_share, Real eta_share, Real azimuth) const {
    const Real pt = pt_.quantile(pt_share) * parameter(kind.energy_scale);
    const Real eta = eta_.quantile(eta_share);
    const Real forward = pt * exp(eta) / 2;
    const Real backward = pt * exp(-eta) / 2;
    RecoObject object{{forward + backward, pt * cos(azimuth), pt * sin(azimuth), forward - backward}};
    object.fields =
        simulated_fields({.value = pt, .energy = object.momentum.e, .pt = pt, .eta = eta, .scope = kind.scope.get()});
    return object;
}

/// The selection is taken not to depend on the azimuth, the charge or the score.
double Radiation::mean_selected(const ObjectKind& kind) const {
    const auto selected = [&](double pt_share, double eta_share) {
        RecoObject object = object_at(kind, pt_share, eta_share, 0);
        const double untagged = kind.passes_cuts(object).is(true) ? 1 : 0;
        if (!kind.tagger) return untagged;
        object.tag = 1;
        const double gain = (kind.passes_cuts(object).is(true) ? 1 : 0) - untagged;
        double rate = 0;
        for (const JetFlavour flavour : jet_flavours)
            rate += gain != 0 ? share_of(flavour) * kind.tagger->rate(flavour, object).constant() : 0;
        return untagged + gain * rate;
    };
    const auto at_eta = [&](double eta_share) {
        return EdgeFinder([&](double pt_share) { return selected(pt_share, eta_share); }, 1e-6).integral();
    };
    return mean_ * EdgeFinder(at_eta, 1e-5).integral();
}

void Radiation::draw_tag(const Tagger& tagger, const RandomSource& random, RecoObject& object) const {
    Real choice = random();
    const Real uniform = random();
    for (const JetFlavour flavour : jet_flavours) {
        RecoObject tagged = object;
        tagger.draw(flavour, uniform, tagged);
        object.tag = select(choice >= 0, tagged.tag, object.tag);
        object.score = select(choice >= 0, tagged.score, object.score);
        choice -= parameter(share_of(flavour));
    }
}

std::vector<RecoObject> Radiation::draw(const ObjectKind& kind, std::size_t needed, const RandomSource& random) const {
    const double rarest = needed == 0 ? rarest_in_kernel * at_least_[0]
                                      : rarest_in_kernel_if_needed * at_least_[std::min(needed, at_least_.size()) - 1];
    std::vector<RecoObject> objects;
    const Real multiplicity = random();
    for (const double probability : at_least_) {
        const Mask exists = multiplicity < parameter(probability);
        if (exists.is(false) || (!multiplicity.is_constant() && probability < rarest)) break;
        const Real pt_share = random();
        const Real eta_share = random();
        RecoObject& object =
            objects.emplace_back(object_at(kind, pt_share, eta_share, 2 * std::numbers::pi * random()));
        object.is_present = exists;
        if (kind.may_be_positive || kind.may_be_negative)
            object.charge = select(random() < 0.5, kind.may_be_positive ? 1 : -1, kind.may_be_negative ? -1 : 1);
        if (kind.has_lepton_flavours) object.flavour = select(random() < 0.5, electron_code, muon_code);
        if (kind.tagger) draw_tag(*kind.tagger, random, object);
    }
    return objects;
}

}  // namespace hemera
