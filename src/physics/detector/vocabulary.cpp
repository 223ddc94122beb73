#include "physics/detector/vocabulary.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/phasespace/observables.hpp"

namespace hemera {

namespace {

using jit::Formula;

/// The mass of two taus in the collinear approximation (Ellis, Hinchliffe, Soldate and van der Bij, Nucl. Phys. B297
/// (1988) 221): MET is split into neutrinos along the two objects. A neutrino that comes out backwards is left out.
Real collinear_mass(const Momentum& a, const Momentum& b, const Momentum& met) {
    const auto area = [](const Momentum& p, const Momentum& q) { return p.x * q.y - p.y * q.x; };
    const auto gain = [&](const Momentum& p, const Momentum& other) {
        return 1 + max(area(met, other) / area(p, other), 0);
    };
    return invariant_mass(a + b) * sqrt(gain(a, b) * gain(b, a));
}

/// The host evaluates formulas for every event, so this compares without making copies in lower case.
bool is_same_word(std::string_view a, std::string_view b) {
    const auto lowered = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
    return std::ranges::equal(a, b, {}, lowered, lowered);
}

class EventVocabulary {
  public:
    EventVocabulary(const std::vector<ObjectKind>& kinds, const RecoEvent& reco) : kinds_(kinds), reco_(reco) {}

    Real operator()(const Formula& formula) const {
        const std::string lowered = lower_case(formula.name);
        const std::string_view name = lowered;
        if (formula.kind == Formula::Kind::name) {
            if (name == "met") return transverse_momentum(reco_.met);
            throw InputError("unknown name '{}'. An object goes inside a function, as in pt(jet1) or count(jet).",
                             excerpt(formula.name));
        }
        if (formula.arguments.size() == 2 && (name == "count" || name == "tags" || name == "ht"))
            return above_pt(formula);
        if (name == "count") return count_of(all(argument_of(formula)));
        if (name == "tags" || name == "tag")
            require_label(
                argument_of(formula), [](const ObjectKind& kind) { return kind.tagger.has_value(); },
                "tag. Give it `tag_rates`");
        if (name == "score")
            require_label(argument_of(formula), &ObjectKind::has_scores, "score. Give it `tag_scores`");
        if (name == "flavour")
            require_label(argument_of(formula), &ObjectKind::has_lepton_flavours,
                          "flavour. Only a kind of both electrons and muons has one");
        if (name == "tags" || name == "ht") {
            Real sum = 0;
            for (const RecoObject& each : all(argument_of(formula)))
                sum += select(each.is_present, name == "ht" ? transverse_momentum(each.momentum) : each.tag, 0);
            return sum;
        }
        Mask are_present(true);
        const auto named = [&](const std::string& word) {
            const RecoObject found = one(word);
            are_present = are_present && found.is_present;
            return found;
        };
        const Real value = of_objects(formula, named);
        return select(are_present, value, NAN);
    }

  private:
    /// count(), tags() or ht() of the objects whose pT is above the second argument.
    Real above_pt(Formula call) const {
        const Real least = jit::trace_number(call.arguments[1], *this);
        call.arguments.pop_back();
        RecoEvent harder = reco_;
        for (std::vector<RecoObject>& objects : harder.objects) {
            for (RecoObject& object : objects)
                object.is_present = object.is_present && transverse_momentum(object.momentum) > least;
        }
        return EventVocabulary(kinds_, harder)(call);
    }

    Real of_objects(const Formula& call, const std::function<RecoObject(const std::string&)>& named) const {
        const std::string lowered = lower_case(call.name);
        const std::string_view name = lowered;
        if (name == "charge") return named(argument_of(call)).charge;
        if (name == "tag") return named(argument_of(call)).tag;
        if (name == "score") return named(argument_of(call)).score;
        if (name == "flavour") return named(argument_of(call)).flavour;
        if (name != "collinear_mass") return kinematic_function(call, [&](auto& word) { return named(word).momentum; });
        if (call.arguments.size() != 2 || std::ranges::count(call.arguments, Formula::Kind::name, &Formula::kind) != 2)
            throw InputError("collinear_mass() takes two objects, as in collinear_mass(lepton1, tau1).");
        const Momentum first = named(call.arguments[0].name).momentum;
        return collinear_mass(first, named(call.arguments[1].name).momentum, reco_.met);
    }

    static const std::string& argument_of(const Formula& call) {
        if (call.arguments.size() != 1 || call.arguments[0].kind != Formula::Kind::name)
            throw InputError("{}() takes one name.", call.name);
        return call.arguments[0].name;
    }

    std::vector<ObjectKind>::const_iterator find(std::string_view name) const {
        return std::ranges::find_if(kinds_, [&](const ObjectKind& kind) { return is_same_word(kind.name, name); });
    }

    /// The name without the rank that may follow it: "jet" for "jet2".
    std::string_view stem_of(std::string_view name) const {
        return find(name) != kinds_.end() ? name : name.substr(0, name.find_last_not_of("0123456789") + 1);
    }

    void require_label(const std::string& name, const std::function<bool(const ObjectKind&)>& has_label,
                       const char* label_and_remedy) const {
        if (const auto kind = find(stem_of(name)); kind != kinds_.end() && !has_label(*kind))
            throw InputError("a {} has no {}.", kind->name, label_and_remedy);
    }

    const std::vector<RecoObject>& all(std::string_view name) const {
        if (const auto kind = find(name); kind != kinds_.end()) return reco_.objects[kind - kinds_.begin()];
        std::vector<std::string> known{"met"};
        for (const ObjectKind& kind : kinds_) known.push_back(kind.name);
        throw InputError("there is no object '{}'. {}", excerpt(name), suggestion(name, known));
    }

    /// "jet2" is the second hardest jet, and "jet" the hardest.
    RecoObject one(std::string_view name) const {
        if (is_same_word(name, "met")) return {{transverse_momentum(reco_.met), reco_.met.x, reco_.met.y, 0}};
        const std::size_t stem = stem_of(name).size();
        const std::vector<RecoObject>& objects = all(name.substr(0, stem));
        const int rank = stem == name.size() ? 1 : to_integer(name.substr(stem)).value_or(0);
        if (rank < 1) throw InputError("there is no object '{}'. They are numbered from 1.", excerpt(name));
        return rank <= std::ssize(objects) ? objects[rank - 1]
                                           : RecoObject{.momentum = {1, 1, 0, 0}, .is_present = Mask(false)};
    }

    const std::vector<ObjectKind>& kinds_;
    const RecoEvent& reco_;
};

}  // namespace

Real count_of(const std::vector<RecoObject>& objects) {
    Real count = 0;
    for (const RecoObject& object : objects) count += select(object.is_present, 1, 0);
    return count;
}

jit::Vocabulary object_vocabulary(const RecoObject& object) {
    return [&object](const Formula& formula) {
        const auto is = [&](std::string_view name) {
            return formula.kind == Formula::Kind::name && is_same_word(formula.name, name);
        };
        const Momentum& p = object.momentum;
        if (is("pt")) return transverse_momentum(p);
        if (is("eta")) return pseudorapidity(p);
        if (is("y")) return rapidity(p);
        if (is("phi")) return atan2(p.y, p.x);
        if (is("e")) return p.e;
        if (is("mass")) return invariant_mass(p);
        if (is("charge")) return object.charge;
        if (is("tag")) return object.tag;

        throw InputError(
            "unknown name '{}'. An object has pt, eta, y, phi, E, mass, charge and tag; a cut on a branch "
            "of the file goes into `require` under [branches].",
            excerpt(formula.name));
    };
}

jit::Vocabulary object_vocabulary(const RecoObject& object, const FormulaScope& scope) {
    return [&object, &scope](const Formula& formula) {
        const std::optional<Real> value = scope.parameter_of(formula);
        return value ? *value : object_vocabulary(object)(formula);
    };
}

jit::Vocabulary event_vocabulary(const std::vector<ObjectKind>& kinds, const RecoEvent& reco) {
    return EventVocabulary(kinds, reco);
}

}  // namespace hemera
