#include "physics/amplitude/crossing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

/// Crossing turns s-channel lines into t-channel ones, so it does not respect rules that tell these apart.
bool can_be_crossed(const Subprocess& subprocess) {
    const DiagramRules& rules = *subprocess.rules;
    return !subprocess.is_polarised() && rules.required.empty() && rules.forbidden_in_s_channel.empty() &&
           rules.forbidden_on_shell.empty();
}

/// A subprocess with its legs in a standard order: those of the production by their PDG codes as outgoing particles,
/// and then the products of the written decays as they come.
class StandardForm {
  public:
    /// Subprocesses with equal keys have the same diagrams, with the same widths.
    struct Key {
        const DiagramRules* rules;
        std::vector<int> production{};
        /// The PDG code, the number of products and the rules of each particle in the decays, parents first.
        std::vector<std::tuple<int, std::size_t, const DiagramRules*>> decays{};
        /// The denominators that have a width. Each names the legs on the side that lacks the first leg.
        std::set<Denominator> resonant{};

        auto operator<=>(const Key&) const = default;
    };

    StandardForm(const Subprocess& subprocess, const Model& model, const std::vector<Denominator>& denominators)
        : key_{subprocess.rules.get()} {
        std::vector<std::pair<int, LegIndex>> production;
        production.reserve(subprocess.incoming.size() + subprocess.outgoing.size());
        for (const int pdg : subprocess.incoming) production.emplace_back(model.particle(pdg).anti, next_leg_++);
        for (const Branch& branch : subprocess.outgoing) {
            if (branch.products.empty()) {
                production.emplace_back(branch.pdg, next_leg_++);
            } else {
                add_decay(branch);
            }
        }
        std::ranges::sort(production);
        for (const auto& [pdg, leg] : production) {
            order_.insert(order_.begin() + std::ssize(key_.production), leg);
            key_.production.push_back(pdg);
        }
        for (Denominator denominator : denominators) {
            denominator.legs = in_standard_order(denominator.legs);
            if (denominator.width != 0) key_.resonant.insert(denominator);
        }
    }

    const Key& key() const { return key_; }
    /// The subprocess's leg at each place of the standard order.
    const std::vector<LegIndex>& order() const { return order_; }

  private:
    void add_decay(const Branch& branch) {
        key_.decays.emplace_back(branch.pdg, branch.products.size(), branch.rules.get());
        if (branch.products.empty()) order_.emplace_back(next_leg_++);
        for (const Branch& product : branch.products) add_decay(product);
    }

    LegSet in_standard_order(LegSet legs) const {
        LegSet places;
        for (const LegIndex place : LegIndex::below(order_.size())) {
            if (legs.contains(order_[place]) != legs.contains(order_[0])) places.insert(place);
        }
        return places;
    }

    Key key_;
    std::vector<LegIndex> order_;
    std::size_t next_leg_ = 0;
};

/// Pairs the legs that have the same place in two orders.
Crossing crossing_between(std::size_t prototype, const std::vector<LegIndex>& of_prototype,
                          const std::vector<LegIndex>& own, std::size_t incoming) {
    Crossing crossing{prototype, std::vector<Crossing::Leg>(own.size())};
    for (std::size_t place = 0; place < own.size(); ++place) {
        const bool is_crossed = (own[place].value() < incoming) != (of_prototype[place].value() < incoming);
        crossing.legs[of_prototype[place]] = {own[place], is_crossed};
    }
    return crossing;
}

}  // namespace

std::vector<Crossing> find_crossings(std::span<const AmplitudeClass* const> classes, const Model& model,
                                     const WidthRules& widths) {
    // The members of a class share their amplitude but not their flavours, so any member may match any of a prototype.
    std::map<StandardForm::Key, std::pair<std::size_t, std::vector<LegIndex>>> prototypes;
    std::vector<Crossing> crossings;
    for (const AmplitudeClass* members : classes) {
        throw_if_interrupted();
        const std::size_t incoming = members->front().incoming.size();
        const std::vector<Denominator> denominators = denominators_of(Skeleton(model, members->front()), widths);
        std::vector<StandardForm> forms;
        for (const Subprocess& member : *members) forms.emplace_back(member, model, denominators);
        const auto is_known = [&](const StandardForm& form) { return prototypes.contains(form.key()); };
        if (const auto form = std::ranges::find_if(forms, is_known); form != forms.end()) {
            const auto& [prototype, order] = prototypes.at(form->key());
            crossings.push_back(crossing_between(prototype, order, form->order(), incoming));
            continue;
        }
        for (const StandardForm& form : can_be_crossed(members->front()) ? forms : std::vector<StandardForm>())
            prototypes.try_emplace(form.key(), crossings.size(), form.order());
        crossings.push_back(crossing_between(crossings.size(), forms[0].order(), forms[0].order(), incoming));
    }
    return crossings;
}

}  // namespace hemera
