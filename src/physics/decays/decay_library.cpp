#include "physics/decays/decay_library.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "physics/collider/collider.hpp"

namespace hemera {

namespace {

/// The first step of a branch, whose products stay undecayed.
Subprocess first_step_of(const Branch& branch) {
    Subprocess step{{branch.pdg}, {}, branch.rules};
    for (const Branch& product : branch.products) step.outgoing.push_back({product.pdg});
    if (step.outgoing.size() > DecayStep::most_products)
        throw InputError("one step of a decay may have at most {} products. Write it as a chain.",
                         DecayStep::most_products);
    return step;
}

/// The number of ways in which identical products can share their different decays.
double orderings_of(const std::vector<DecayChain>& products) {
    double orderings = 1;
    std::map<int, int> of_particle;
    std::map<std::string, int> of_chain;
    for (const DecayChain& product : products) {
        orderings *= ++of_particle[product.particle->pdg];
        orderings /= ++of_chain[product.identity()];
    }
    return orderings;
}

}  // namespace

std::string DecayChain::identity() const {
    std::multiset<std::string> of_products;
    for (const DecayChain& product : products) of_products.insert(product.identity());
    return fmt::format("{}({})", particle->pdg, fmt::join(of_products, " "));
}

DecayLibrary::DecayLibrary(const DecayChoice& choice, const Model& model, BranchingRatios& ratios, Device& host)
    : model_(model), ratios_(ratios), host_(host), spinmode_(choice.spinmode) {
    cuts_.bwcutoff = no_cuts_.bwcutoff = choice.bwcutoff.value();
    cuts_.values = choice.cuts;
}

std::optional<DecayChain> DecayLibrary::chain_of(const Subprocess& decay) {
    if (decay.is_polarised())
        throw InputError("a decay cannot have polarisations. Write it into the process, or remove them.");
    std::optional<Built> built = build({decay.incoming[0], decay.outgoing, decay.rules});
    return built ? std::optional(std::move(built->chain)) : std::nullopt;
}

std::optional<DecayLibrary::Built> DecayLibrary::build(const Branch& branch) {
    const Particle& particle = model_.particle(branch.pdg);
    if (branch.products.empty()) return Built{{&particle}};
    const Subprocess step = first_step_of(branch);
    std::vector<Built> products;
    for (const Branch& product : branch.products) {
        std::optional<Built> built = build(product);
        if (!built) return std::nullopt;
        products.push_back(std::move(*built));
    }
    const Cuts cuts = cuts_for(step);
    const std::optional<double> listed = ratios_.listed(step);
    if (listed == 0.0 || threshold_of(cuts, products, spinmode_ == SpinMode::full) >= std::abs(particle.mass))
        return std::nullopt;

    Entry& entry = at_place(step.name(model_), [&]() -> Entry& { return entry_for(step, cuts, products); });
    DecayChain chain{&particle, &entry.mode, &entry.shape, {}, computed_ratio(step, entry)};
    if (chain.ratio == 0) return std::nullopt;
    chain.ratio = listed.value_or(chain.ratio);
    for (Built& product : products) {
        // Outside the mode `full`, MadSpin integrates a chain as a process, which loses the tails beyond the windows.
        const bool loses_tails = spinmode_ != SpinMode::full && product.entry != nullptr;
        chain.ratio *= product.chain.ratio * (loses_tails ? product.entry->shape.area() : 1);
        chain.products.push_back(std::move(product.chain));
    }
    chain.ratio *= orderings_of(chain.products);
    return Built{std::move(chain), &entry};
}

Cuts DecayLibrary::cuts_for(const Subprocess& step) const {
    return {step.outgoing.size() > 2 ? cuts_ : no_cuts_, model_,
            FinalState(model_, step, cuts_.heaviest_jet_flavour(model_))};
}

double DecayLibrary::threshold_of(const Cuts& cuts, const std::vector<Built>& products, bool at_poles) const {
    LegSet stable;
    double of_unstable = 0;
    for (LegIndex leg(1); const Built& product : products) {
        if (product.entry == nullptr) {
            stable.insert(leg);
        } else {
            const MassWindow& window = product.entry->shape.window();
            of_unstable += at_poles ? window.pole() : window.least();
        }
        ++leg;
    }
    return of_unstable + cuts.least_mass(stable);
}

const DecayStep& DecayLibrary::step_for(const Subprocess& step, LegSet unstable, const Cuts& cuts) {
    const std::tuple key(Skeleton(model_, step).fingerprint(), step.symmetry_factor(), unstable,
                         cuts.settings().values.empty() ? "" : cuts.state().signature());
    if (const auto known = steps_.find(key); known != steps_.end()) return known->second;
    const double alpha_s = running_from_card(model_).at(std::max(cuts.state().legs[0].mass, 1.0));
    return steps_.try_emplace(key, step, unstable, cuts, alpha_s, host_).first->second;
}

DecayLibrary::Entry& DecayLibrary::entry_for(const Subprocess& step, const Cuts& cuts,
                                             const std::vector<Built>& products) {
    LegSet unstable;
    std::vector<const LineShape*> shapes;
    std::vector<DecayMode::Product> masses;
    for (const Built& product : products) {
        shapes.push_back(product.entry != nullptr ? product.entry->shape_as_product : nullptr);
        masses.push_back({std::abs(product.chain.particle->mass), shapes.back()});
        if (product.entry != nullptr) unstable.insert(LegIndex(shapes.size()));
    }
    const DecayStep& kernel = step_for(step, unstable, cuts);
    const std::tuple key(&kernel, step.incoming[0], shapes);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;

    const Particle& parent = model_.particle(step.incoming[0]);
    const MassWindow window(std::abs(parent.mass), parent.width / parent.widening, cuts_.bwcutoff,
                            threshold_of(cuts, products, false));
    const DecayMode mode(kernel, window, std::move(masses));
    // A boson's longitudinal states make the rate of the step before it grow as 1 / m^(2 spin).
    const int tilt = parent.is_fermion() ? 0 : parent.spin / 2;
    return entries_.emplace(key, Entry{mode, {mode.rates(), 0}, shared({mode.rates(), tilt})}).first->second;
}

const LineShape* DecayLibrary::shared(LineShape shape) {
    const auto known =
        std::ranges::find_if(product_shapes_, [&](const LineShape& one) { return one.resembles(shape); });
    return known != product_shapes_.end() ? &*known : &product_shapes_.emplace_back(std::move(shape));
}

double DecayLibrary::computed_ratio(const Subprocess& step, Entry& entry) {
    if (entry.computed_ratio) return *entry.computed_ratio;
    const Particle& parent = model_.particle(step.incoming[0]);
    const bool is_among_pairs = spinmode_ == SpinMode::full && step.outgoing.size() == 2;
    const auto [width, error] = is_among_pairs ? entry.mode.width_on_shell() : entry.mode.width();
    if (width == 0) return entry.computed_ratio.emplace(0);
    if (error / width > worst_accuracy_.first) worst_accuracy_ = {error / width, step.name(model_)};
    return entry.computed_ratio.emplace(
        width / (is_among_pairs ? ratios_.sum_of_pair_widths(parent) : ratios_.stated_width(parent)));
}

}  // namespace hemera
