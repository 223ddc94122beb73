#include "physics/detector/object_kind.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/detector/vocabulary.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_fakes_of_kind = 16;

std::vector<TransferBin> read_transfers(const Entry& tables, const ParticleNames& names, const ObjectKind& kind) {
    std::vector<TransferBin> bins;
    for (const Entry& bin : tables.elements()) bins.emplace_back(bin, names, kind.scope, kind.energy_scale);
    return bins;
}

ByFlavour<jit::ParsedFormula> read_efficiency(const Entry& entry) {
    if (!entry.is_table()) return ByFlavour(jit::ParsedFormula(entry.formula()));
    entry.allow_only({"b", "c", "other"});
    return {entry, [](const Entry& e) { return jit::ParsedFormula(e.formula()); }};
}

std::shared_ptr<const FormulaScope> read_scope(const Entry& table, const DetectorParameters& parameters) {
    FormulaScope scope{parameters};
    if (const Entry* fields = table.find("fields")) scope.read_fields(*fields);
    return std::make_shared<const FormulaScope>(std::move(scope));
}

TruthValues truth_in(const FormulaScope& scope, const Momentum& p) {
    const Real pt = transverse_momentum(p);
    return {.value = pt, .energy = p.e, .pt = pt, .eta = pseudorapidity(p), .scope = &scope};
}

std::array<bool, tau_modes.size()> read_tau_modes(const Entry& entry) {
    std::array<bool, tau_modes.size()> taken{};
    for (const std::string& text : entry.texts()) {
        for (const std::string_view word : split(text)) {
            const auto* mode = std::ranges::find(tau_modes, lower_case(word), &TauMode::name);
            if (mode == tau_modes.end()) entry.fail(R"(some of e, mu and hadrons, as in "e mu")");
            taken[mode - tau_modes.begin()] = true;
        }
    }
    return taken;
}

}  // namespace

std::vector<jit::ParsedFormula> parse_formulas(const Entry& entry) {
    const std::vector<UserFormula> formulas = entry.formulas();
    return {formulas.begin(), formulas.end()};
}

Fake::Fake(const Entry& table, const ParticleNames& names, const ObjectKind& kind) : scope(kind.scope) {
    table.read({{"particles", [&](const Entry& e) { particles = names.all_of(e.texts(), e.place()); }},
                {"rate", [&](const Entry& e) { rate.emplace(e.formula()); }},
                {"same_sign", [&](const Entry& e) { same_sign = e.between(0, 1); }},
                {"transfer", [&](const Entry& e) { transfers = read_transfers(e, names, kind); }}});
    if (particles.empty() || !rate)
        table.fail(R"(a table with `particles` and a `rate`, as in { particles = "j", rate = 0.01 })");
    // A trial evaluation reports any fault in the formula now.
    rate_at({100, 100, 0, 0});
}

Real Fake::rate_at(const Momentum& p) const {
    const TruthValues truth = truth_in(*scope, p);
    return as_probability(of_truth(*rate, truth), *rate, truth.pt, truth.eta);
}

ObjectKind::ObjectKind(const Entry& table, const Model& model, const ParticleNames& names,
                       const DetectorParameters& parameters)
    : name(table.identifier()), place(table.place()), from{name}, scope(read_scope(table, parameters)) {
    if (lower_case(name) == "met") throw InputError("{}: MET is no object. Describe it under [met].", place);
    if (const Entry* scale = table.find("energy_scale")) {
        energy_scale = scope->constant_of(*scale);
        if (!(energy_scale >= 0.2 && energy_scale <= 5)) scale->fail("from 0.2 to 5");
        if (table.find("transfer") == nullptr) scale->fail("given together with a transfer function");
    }
    if (table.find("tag_rates") != nullptr || table.find("tag_scores") != nullptr) tagger.emplace(table, *scope);
    const auto read_fakes = [&](const Entry& e) {
        if (e.elements().size() > max_fakes_of_kind) e.fail(fmt::format("at most {} tables", max_fakes_of_kind));
        for (const Entry& fake : e.elements()) fakes.emplace_back(fake, names, *this);
    };
    Entry::Handlers handlers{{"particles", [&](const Entry& e) { particles = names.all_of(e.texts(), e.place()); }},
                             {"tau_decays", [&](const Entry& e) { takes_tau_mode = read_tau_modes(e); }},
                             {"fakes", read_fakes},
                             {"from", [&](const Entry& e) { from = e.texts(); }},
                             {"select", [&](const Entry& e) { selection = parse_formulas(e); }},
                             {"hardest", [&](const Entry& e) { hardest = e.whole(1, most_candidates); }},
                             {"efficiency", [&](const Entry& e) { efficiency = read_efficiency(e); }},
                             {"extra", [&](const Entry& e) { extra.emplace(e.formula()); }},
                             {"radiation", [&](const Entry& e) { radiation.emplace(e, *scope); }},
                             {"transfer", [&](const Entry& e) { transfers = read_transfers(e, names, *this); }}};
    handlers["angular_resolution"] = [&](const Entry& e) { angular_resolution.emplace(e, *scope); };
    for (const char* key : {"apart_from", "energy_scale", "fields", "tag_rates", "tag_scores"})
        handlers[key] = [](const Entry&) {};
    table.read(handlers);
    if (extra && radiation) table.required("extra").fail("left out, since `radiation` takes its place");
    find_labels(model);
    try_formulas();
    if (radiation) probability_of_no_radiation = std::exp(-radiation->mean_selected(*this));
}

/// Finds which charges and lepton flavours the objects can show.
void ObjectKind::find_labels(const Model& model) {
    may_be_positive = may_be_negative =
        std::ranges::count(takes_tau_mode, true) > 0 ||
        std::ranges::any_of(fakes, [](const Fake& fake) { return fake.same_sign.has_value(); });
    for (const int pdg : particles) {
        may_be_positive |= visible_charge(model.particle(pdg)) > 0;
        may_be_negative |= visible_charge(model.particle(pdg)) < 0;
    }
    const auto takes = [&](int lepton) {
        const auto* mode = std::ranges::find(tau_modes, lepton, &TauMode::product);
        return takes_tau_mode[mode - tau_modes.begin()] ||
               std::ranges::any_of(particles, [&](int pdg) { return std::abs(pdg) == lepton; });
    };
    has_lepton_flavours = takes(electron_code) && takes(muon_code);
}

/// A trial evaluation reports any fault in the formulas while the card is read.
void ObjectKind::try_formulas() const {
    const RecoObject any{{100, 60, 0, 80}};
    const auto checked = [&](const jit::Vocabulary& vocabulary) {
        return [this, vocabulary](const jit::Formula& formula) {
            if (!tagger && lower_case(formula.name) == "tag")
                throw InputError("a {} has no tag. Give it `tag_rates`.", name);
            return vocabulary(formula);
        };
    };
    for (const jit::ParsedFormula& formula : selection) formula.condition(checked(object_vocabulary(any)));
    for (const jit::ParsedFormula& formula : radiation ? selection : std::vector<jit::ParsedFormula>()) {
        formula.condition([&](const jit::Formula& part) {
            const std::string word = lower_case(part.name);
            if (word != "phi" && word != "mass" && word != "charge") return 1;
            throw InputError(
                "with `radiation`, a `select` cannot use '{}'. Move that cut to `require` under [branches].", word);
        });
    }
    if (extra) extra->number(checked(object_vocabulary(any, *scope)));
    for (const JetFlavour flavour : jet_flavours) {
        if (!efficiency) break;
        const jit::ParsedFormula& formula = (*efficiency)[flavour];
        const FormulaScope without_fields{scope->parameters};
        for (const double pt : {100, 1, 5, 20, 50, 300, 1000, 5000}) {
            for (const double eta : {0.0, -5.0, -2.5, -1.0, 1.0, 2.5, 5.0}) {
                const TruthValues trial{pt, pt * std::cosh(eta), pt, eta, &without_fields};
                // Kernels clamp a value that leaves [0, 1] at an extreme pT or eta, but would take NaN for 0.
                const Real value = of_truth(formula, trial);
                if (std::isnan(value.constant()) || (pt == 100 && eta == 0)) as_probability(value, formula, pt, eta);
            }
        }
    }
}

Mask ObjectKind::passes_cuts(const RecoObject& object) const {
    Mask passes = object.is_present;
    for (const jit::ParsedFormula& formula : selection) passes = passes && formula.condition(object_vocabulary(object));
    return passes;
}

double ObjectKind::extra_factor(const RecoObject& object) const {
    if (radiation) return radiation->density(*this, object);
    const double factor = extra ? extra->number(object_vocabulary(object, *scope)).constant() : 1;
    if (factor >= 0 && !std::isinf(factor)) return factor;
    throw InputError("{}: `extra` is {} for an object with pt = {:.4g}. Keep it finite and not negative.",
                     extra->source().place, factor, transverse_momentum(object.momentum).constant());
}

TruthValues ObjectKind::truth_of(const Momentum& p) const {
    return truth_in(*scope, p);
}

}  // namespace hemera
