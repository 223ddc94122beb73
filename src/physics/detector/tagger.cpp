#include "physics/detector/tagger.hpp"

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/detector/vocabulary.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

JetFlavour jet_flavour_of(int pdg) {
    constexpr int charm = 4;
    constexpr int bottom = 5;
    if (std::abs(pdg) == bottom) return JetFlavour::b;
    return std::abs(pdg) == charm ? JetFlavour::c : JetFlavour::other;
}

Tagger::Tagger(const Entry& object_table, const FormulaScope& scope) : scope_{scope.parameters} {
    if (const Entry* table = object_table.find("tag_rates")) {
        if (!table->is_table() || table->find("b") == nullptr || table->find("other") == nullptr)
            table->fail("a table such as { b = 0.7, c = 0.1, other = 0.01 }, in which only c may be left out");
        table->allow_only({"b", "c", "other"});
        rates_.emplace(*table, [](const Entry& e) {
            if (!e.is_text()) e.between(0, 1);
            return jit::ParsedFormula(e.formula());
        });
    }
    if (const Entry* table = object_table.find("tag_scores")) read_scores(*table);
    // A trial evaluation reports any fault in the formulas now.
    for (const JetFlavour flavour : jet_flavours) rate(flavour, {{100, 60, 0, 80}});
}

void Tagger::read_scores(const Entry& table) {
    table.allow_only({"cut", "b", "c", "other"});
    cut_ = table.required("cut").number();
    scores_.emplace(table, [&](const Entry& e) { return Spectrum(e, "score", scope_); });
    for (const JetFlavour flavour : jet_flavours) {
        if (rates_ && !(share_below_cut(flavour) > 0 && share_below_cut(flavour) < 1))
            table.required("cut").fail("a score that has some of each flavour's spectrum on either side");
    }
}

Real Tagger::rate(JetFlavour flavour, const RecoObject& object) const {
    if (!rates_) return parameter(1 - share_below_cut(flavour));
    const jit::ParsedFormula& formula = (*rates_)[flavour];
    const Real value = formula.number([&](const jit::Formula& part) {
        if (lower_case(part.name) == "tag" || lower_case(part.name) == "score")
            throw InputError("a tag rate cannot depend on the tag or the score. Use pt, eta and the like.");
        return object_vocabulary(object, scope_)(part);
    });
    return as_probability(value, formula, transverse_momentum(object.momentum), pseudorapidity(object.momentum));
}

Real Tagger::probability(JetFlavour flavour, const RecoObject& object) const {
    const Mask is_tagged = object.tag > 0;
    const Real of_tag = select(is_tagged, rate(flavour, object), 1 - rate(flavour, object));
    if (!scores_) return of_tag;
    const Spectrum& spectrum = (*scores_)[flavour];
    const Real density = spectrum.density(clamp(object.score, spectrum.low(), spectrum.high()));
    const double below = share_below_cut(flavour);
    return rates_ ? of_tag * density / select(is_tagged, 1 - below, below) : density;
}

/// The uniform number is stretched over the side of the cut that it has chosen, and then gives the score.
void Tagger::draw(JetFlavour flavour, Real uniform, RecoObject& object) const {
    const Real tag_rate = rate(flavour, object);
    const Mask is_tagged = uniform < tag_rate;
    object.tag = select(is_tagged, 1, 0);
    if (!scores_) return;
    const Real below = parameter(share_below_cut(flavour));
    object.score = (*scores_)[flavour].quantile(select(is_tagged, 1 - (1 - below) * uniform / max(tag_rate, 1e-300),
                                                       below * (1 - uniform) / max(1 - tag_rate, 1e-300)));
}

void Tagger::tag_truly(JetFlavour flavour, RecoObject& object) const {
    object.tag = flavour == JetFlavour::b ? 1 : 0;
    if (scores_) object.score = (*scores_)[flavour].quantile((share_below_cut(flavour) + object.tag) / 2);
}

std::string Tagger::signature(JetFlavour flavour) const {
    return (rates_ ? rates_->signature(flavour) : "") + "/" + (scores_ ? scores_->signature(flavour) : "");
}

}  // namespace hemera
