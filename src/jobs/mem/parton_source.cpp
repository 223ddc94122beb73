#include "jobs/mem/parton_source.hpp"

#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_partons = 32;
constexpr const char* remedy_for_partons =
    "Under [derive.partons], give a `require` that keeps only the final particles of the hard process.";

}  // namespace

PartonSource::PartonSource(std::unique_ptr<TableReader> table, const Entry& settings, const DetectorSetup& setup,
                           Reporter& reporter)
    : setup_(setup), table_(std::move(table)), fields_(*table_) {
    map_partons(settings.find("partons"));
    if (const Entry* formula = settings.find("weight")) weight_.emplace(formula->formula(), fields_);
    for (const char* usual : {"weight", "genWeight", "Event.Weight"}) {
        if (weight_ || !find_field(*table_, usual)) continue;
        weight_.emplace(UserFormula{usual, ""}, fields_);
        reporter.note(fmt::format("{}: the events are weighted by '{}'.", table_->path().string(), usual));
    }
    fields_.commit();
}

void PartonSource::map_partons(const Entry* table) {
    if (table != nullptr) table->allow_only({"from", "pt", "eta", "phi", "mass", "pdg", "require"});
    const Entry* named = table != nullptr ? table->find("from") : nullptr;
    std::string name = named != nullptr ? named->text() : "Parton";
    if (named == nullptr && !find_field(*table_, "Parton_pt") && find_field(*table_, "LHEPart_pt")) name = "LHEPart";
    for (const std::string key : {"pt", "eta", "phi", "pdg", "mass", "require", "status"}) {
        if (std::optional<Quantity> found = map_if_present(name, table, key, fields_)) partons_.emplace(key, *found);
        if (partons_.contains(key) || is_among(key, "mass require status")) continue;
        throw InputError(
            "{}: there is no field {}_{}, and `derive` needs the partons. Name their collection as `from` under "
            "[derive.partons], or give `{}` there.",
            table_->path().string(), excerpt(name), key == "pdg" ? "pdgId" : key, key);
    }
    if (partons_.contains("require")) partons_.erase("status");
}

derivation::Parton PartonSource::parton_of(double pdg, const derivation::Vector& momentum) const {
    if (std::abs(pdg) > 1e9 || pdg != std::floor(pdg) || !setup_.model.particles().contains(static_cast<int>(pdg)))
        throw InputError("{}: the model has no particle with the PDG code {}. {}", place(), pdg, remedy_for_partons);
    const auto code = static_cast<int>(pdg);
    derivation::Parton parton{&setup_.model.particle(code), momentum, setup_.detector.is_invisible(code)};
    if (setup_.detector.roles().kinds.contains(code)) parton.kind = setup_.detector.roles().kinds.at(code);
    return parton;
}

std::optional<derivation::TruthEvent> PartonSource::event() const {
    derivation::TruthEvent event{{}, {}, {weight_ ? weight_->at(entry_, 0) : 1}};
    if (!entry_.fault.empty() || !std::isfinite(event.usage.weight)) return std::nullopt;
    for (std::size_t i = 0; i < partons_.at("pt").count(entry_); ++i) {
        const auto get = [&](const char* key, double otherwise = 0) {
            return partons_.contains(key) ? partons_.at(key).at(entry_, i) : otherwise;
        };
        // The incoming partons have no pT.
        const double pt = get("pt");
        if (get("require", 1) == 0 || get("status", 1) != 1 || pt <= 0) continue;
        const double pz = pt * std::sinh(get("eta"));
        const derivation::Vector momentum{std::hypot(pt, pz, get("mass")), pt * std::cos(get("phi")),
                                          pt * std::sin(get("phi")), pz};
        if (!std::isfinite(momentum.mass_squared() + get("mass") + get("pdg") + get("require"))) return std::nullopt;
        if (event.partons.size() == max_partons)
            throw InputError("{}: there are more than {} partons. {}", place(), max_partons, remedy_for_partons);
        event.partons.push_back(parton_of(get("pdg"), momentum));
    }
    return event.partons.empty() ? std::nullopt : std::optional(std::move(event));
}

}  // namespace hemera
