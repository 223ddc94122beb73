#include "numerics/density/density.hpp"

namespace hemera {

Density::Density(const Entry& table, std::vector<std::string> keys) : place_(table.place()) {
    keys.emplace_back("shape");
    table.allow_only(keys);
}

Scaled Density::share_in(Scope& scope, const Bin& bin) const {
    return integral_over(bin, observables, scope, [this](Scope& node) { return at(node); });
}

Scaled Density::part_in(Scope& scope, const Bin& bin, std::size_t part) const {
    return integral_over(bin, observables, scope, [&](Scope& node) { return parts(node)[part].term(); });
}

Real Density::share_of(Scope& scope, Scope::Key key, const Region& region, std::optional<std::size_t> part) const {
    const auto term = [this, part](Scope& inner, const Bin& bin) {
        return (part ? part_in(inner, bin, *part) : share_in(inner, bin)).value();
    };
    if (has_closed_integral()) return scope.shared(key, [&] { return scope.unrolled({region, 1, 1, term}); });
    const std::size_t panels = std::array{1024, 64, 16, 6}[std::min<std::size_t>(region.size(), 4) - 1];
    return scope.summed(key, {region, panels, 3, term});
}

}  // namespace hemera
