#include "physics/detector/transfer_function.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

Real of_measured(const jit::ParsedFormula& formula, double measured) {
    return formula.number([&](const jit::Formula& part) {
        if (part.kind == jit::Formula::Kind::name && lower_case(part.name) == "measured") return Real(measured);
        throw InputError("unknown name '{}'. A range is a formula of 'measured' alone.", excerpt(part.name));
    });
}

}  // namespace

Direction Direction::of(const Momentum& p) {
    const Real inverse = 1 / sqrt(p.spatial_dot(p));
    return {p.x * inverse, p.y * inverse, p.z * inverse};
}

TransferBin::TransferBin(const Entry& table, const ParticleNames& names,
                         std::shared_ptr<const FormulaScope> names_in_formulas, double scale)
    : place(table.place()), scope(std::move(names_in_formulas)), energy_scale(scale) {
    response = read_response(table,
                             {{"particles", [&](const Entry& e) { particles = names.all_of(e.texts(), e.place()); }},
                              {"eta_below", [&](const Entry& e) { eta_below = e.between(0, 1e3); }},
                              {"variable", [&](const Entry& e) { is_in_pt = e.choice({"e", "pt"}) == "pt"; }},
                              {"range",
                               [&](const Entry& e) {
                                   if (e.elements().size() != 2)
                                       e.fail(R"(two formulas, as in ["0.5*measured", "2*measured"])");
                                   for (const UserFormula& limit : e.formulas())
                                       of_measured(range.emplace_back(limit), 100);
                               }}},
                             *scope);
    if (!response && energy_scale != 1)
        throw InputError("{}: an exact object cannot have an `energy_scale`. Give it a transfer function.", place);
}

TransferFunction::TransferFunction(const std::vector<TransferBin>& bins, const Particle& particle) {
    for (const TransferBin& bin : bins) {
        if (!bin.particles.empty() && !std::ranges::binary_search(bin.particles, particle.pdg)) continue;
        bins_.push_back(&bin);
        if (!bin.response != is_exact() || bin.is_in_pt != is_in_pt()) {
            throw InputError(
                "{}: the transfer functions of {} differ in their variable, or only some are a delta. "
                "Make them alike.",
                bin.place, particle.name);
        }
        if (std::isinf(bin.eta_below)) return;
    }
    if (bins.empty()) return;
    throw InputError("{}: no transfer function covers {} at every eta. Add one without eta_below.", bins.back().place,
                     particle.name);
}

std::string TransferFunction::signature() const {
    std::string text;
    for (const TransferBin* bin : bins_) text += fmt::format("{} ", fmt::ptr(bin));
    return text;
}

TruthValues TransferFunction::truth(const Direction& direction, Real energy, Real momentum, const Reals* fields) const {
    const Real pt = momentum * direction.sine();
    return {.value = is_in_pt() ? pt : energy,
            .energy = energy,
            .pt = pt,
            .eta = direction.eta(),
            .scope = bins_.empty() ? nullptr : bins_[0]->scope.get(),
            .fields = fields};
}

const TransferBin& TransferFunction::bin_at(double eta) const {
    return **std::find_if(bins_.begin(), bins_.end() - 1, [&](auto* bin) { return std::abs(eta) < bin->eta_below; });
}

double TransferFunction::measured_value(const FourVector<double>& measured) const {
    return is_in_pt() ? std::sqrt(measured.pt_squared()) : measured.e;
}

std::optional<TransferFunction::Guide> TransferFunction::guide(const RecoObject& object, double mass) const {
    constexpr int steps_to_centre = 5;
    const FourVector<double> measured = constant_momentum(object.momentum);
    const Direction direction = Direction::of(object.momentum);
    const double sine = direction.sine().constant();
    const double value = measured_value(measured);
    const auto energy_at = [&](double v) { return is_in_pt() ? std::hypot(std::max(v, 0.0) / sine, mass) : v; };
    const auto momentum_at = [&](double v) { return is_in_pt() ? v / sine : std::sqrt(v * v - mass * mass); };
    // At a fixed direction and mass, dpT / dE = sin(theta) E / |p|.
    const double pt_per_energy = sine * measured.e / std::sqrt(measured.spatial_dot(measured));
    Guide guide{.centre = energy_at(value),
                .sigma = 0,
                .least = mass,
                .greatest = std::numeric_limits<double>::max(),
                .factor = is_in_pt() ? pt_per_energy : 1};
    if (guide.centre <= mass) return std::nullopt;
    if (is_exact()) {
        // A delta function in the true pT is one in the true energy, divided by the particle's dpT / dE.
        if (is_in_pt()) guide.factor *= momentum_at(value) / (sine * guide.centre);
        return guide;
    }
    const TransferBin& bin = bin_at(direction.eta().constant());
    // A fixed-point iteration finds the true value whose mean response is the measured one.
    double centre = value;
    for (int step = 0; step < steps_to_centre; ++step) {
        const auto [mean, sigma] =
            bin.response->moments(truth(direction, energy_at(centre), momentum_at(centre), &object.fields));
        guide.sigma = energy_at(centre + sigma.constant()) - energy_at(centre);
        centre = std::clamp(centre + value / energy_scale() - mean.constant(),
                            (value + (is_in_pt() ? 0 : 2 * mass)) / 3, 5 * value);
    }
    // A response that shows only a part of the energy is wider in the true value than in the measured one.
    guide.sigma *= std::max(centre / value, 1.0);
    guide.centre = energy_at(centre);
    if (!bin.range.empty()) {
        guide.least = std::max(mass, energy_at(of_measured(bin.range[0], value).constant()));
        guide.greatest = energy_at(of_measured(bin.range[1], value).constant());
    }
    return guide;
}

Real TransferFunction::density(Real measured, const Reals& fields, const Direction& direction, Real energy,
                               Real momentum) const {
    HEMERA_EXPECT(!is_exact());
    const TruthValues particle = truth(direction, energy, momentum, &fields);
    const Real inverse_scale = energy_scale() == 1 ? 1 : parameter(1 / energy_scale());
    measured *= inverse_scale;
    Real result = bins_.back()->response->density(measured, particle);
    for (std::size_t i = bins_.size() - 1; i-- > 0;) {
        const Real in_bin = bins_[i]->response->density(measured, particle);
        result = select(abs(particle.eta) < parameter(bins_[i]->eta_below), in_bin, result);
    }
    return result * inverse_scale;
}

Response::Draw TransferFunction::draw(const TruthValues& particle, const RandomSource& random) const {
    if (is_exact()) return {particle.value};
    // A single event draws from its own bin. A kernel draws from every bin and selects by eta.
    const bool is_known = particle.eta.is_constant();
    Response::Draw drawn =
        (is_known ? bin_at(particle.eta.constant()) : *bins_.back()).response->draw(particle, random);
    for (std::size_t i = is_known ? 0 : bins_.size() - 1; i-- > 0;) {
        const Response::Draw in_bin = bins_[i]->response->draw(particle, random);
        const Mask applies = abs(particle.eta) < parameter(bins_[i]->eta_below);
        drawn = {select(applies, in_bin.measured, drawn.measured), select(applies, in_bin.weight, drawn.weight)};
    }
    if (energy_scale() != 1) drawn.measured *= parameter(energy_scale());
    return drawn;
}

TransferFunction::Smeared TransferFunction::smear(const Momentum& p, Real mass, const RandomSource& random) const {
    const Direction direction = Direction::of(p);
    const Response::Draw drawn = draw(truth(direction, p.e, sqrt(p.spatial_dot(p))), random);
    const Mask exists = drawn.measured > (is_in_pt() ? 0 : mass);
    const Real size = is_in_pt() ? drawn.measured / direction.sine() : sqrt(square(drawn.measured) - square(mass));
    const Real energy = is_in_pt() ? sqrt(square(size) + square(mass)) : drawn.measured;
    return {select(exists, direction.momentum(energy, size), p), exists, drawn.weight};
}

double TransferFunction::resolution() const {
    constexpr double typical = 60;
    if (is_exact()) return 0;
    const TruthValues particle{
        .value = typical, .energy = typical, .pt = typical, .eta = 0, .scope = bins_[0]->scope.get()};
    return bins_[0]->response->moments(particle).sigma.constant() / typical;
}

}  // namespace hemera
