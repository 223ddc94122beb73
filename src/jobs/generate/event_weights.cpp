#include "jobs/generate/event_weights.hpp"

#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/collider/luminosity.hpp"
#include "physics/setup/total_width.hpp"

namespace hemera {

std::vector<std::string> pdf_members(const std::string& name, std::vector<std::filesystem::path> folders);

namespace {

constexpr std::size_t max_named_weights = 2000;

struct TracedParton {
    Real momentum_fraction;
    Real flavour;
};

/// The inputs of the first round, which computes the PDFs and alpha_s. Its results go in the columns after these.
struct CollisionColumns : Layout {
    Column place = column();
    Columns<std::array<TracedParton, 2>> partons = columns<std::array<TracedParton, 2>>();
    Column scale = column();

    std::size_t given() const { return ColumnRange::through(partons.first(), scale).size(); }
};

/// The values of CollisionColumns, in their order.
std::array<double, 5> given_values(const EventWeights::Point& point) {
    const auto& [first, second] = point.partons;
    return {first.momentum_fraction, first.flavour, second.momentum_fraction, second.flavour, point.scale};
}

}  // namespace

EventWeights::EventWeights(const Setup& setup, const std::vector<std::filesystem::path>& pdf_folders,
                           Precision precision, Dispatcher& dispatcher, Reporter& reporter)
    : setup_(setup), models_{&setup.model} {
    add({}, 0, setup.collider.pdf ? &*setup.collider.pdf : nullptr, {});
    add_scales();
    at_place(setup.card.place_of("weights.pdfs"), [&] { add_pdfs(pdf_folders); });
    add_parameter_points(reporter);
    Layout layout = CollisionColumns();
    const ColumnRange factor_columns = layout.range(factor_kernels_.size());
    factors_ = {.columns = layout.size(),
                .given = CollisionColumns().given(),
                .programs = dispatcher.load(std::move(factor_kernels_)),
                .kept = factor_columns};
    classes_ = group_by_amplitude(setup.subprocesses, setup.model, [&](const Subprocess& subprocess) {
        std::string others;
        for (const Model& model : other_models_) others += std::to_string(Skeleton(model, subprocess).fingerprint());
        return others;
    });
    matcher_.emplace(setup.model, classes_);
    load_amplitudes(precision, dispatcher);
}

Column EventWeights::column_of(const Factor& factor) {
    const CollisionColumns event;
    const auto [entry, is_new] = factor_columns_.try_emplace(factor, Column(event.size() + factor_columns_.size()));
    const Column column = entry->second;
    if (!is_new) return column;
    factor_kernels_.push_back(jit::trace([&] {
        const Real scale_squared = square(event.scale.read() * parameter(factor.scale_factor));
        column.write(factor.kind == Factor::Kind::alpha_s ? trace_alpha_s(factor.pdf, scale_squared)
                                                          : trace_luminosity(factor.pdf, scale_squared));
    }));
    return column;
}

void EventWeights::add(NamedWeight name, std::size_t model, const Pdf* pdf, ScaleFactors scales) {
    if (std::ranges::count(names_, name.id, &NamedWeight::id) > 0)
        throw InputError("two weights are named '{}'. Ask for each once.", name.id);
    if (names_.size() == max_named_weights)
        throw InputError("an event may have at most {} weights. Ask for fewer.", max_named_weights);
    if (!variations_.empty()) names_.push_back(std::move(name));
    variations_.push_back({.model = model,
                           .luminosity = column_of({Factor::Kind::luminosity, pdf, scales.factorisation}),
                           .alpha_s = column_of({Factor::Kind::alpha_s, pdf, scales.renormalisation})});
}

void EventWeights::add_scales() {
    const Pdf* pdf = setup_.collider.pdf ? &*setup_.collider.pdf : nullptr;
    for (const double renormalisation : setup_.card.weights.renormalisation) {
        for (const double factorisation : pdf != nullptr ? setup_.card.weights.factorisation : std::vector{1.0}) {
            if (renormalisation == 1 && factorisation == 1) continue;
            add({fmt::format("MUR{}_MUF{}", renormalisation, factorisation), NamedWeight::Kind::scales, renormalisation,
                 factorisation, pdf != nullptr ? pdf->lhapdf_id() : 0},
                0, pdf, {renormalisation, factorisation});
        }
    }
}

void EventWeights::add_pdfs(const std::vector<std::filesystem::path>& pdf_folders) {
    for (const std::string& given : setup_.card.weights.pdfs) {
        if (!setup_.collider.pdf) throw InputError("these beams have no PDF to vary. Remove weights.pdfs.");
        const std::string set = given.substr(0, given.find('/'));
        const std::string error_type = pdf_set_info(set, pdf_folders).error_type;
        for (std::string member : pdf_members(given, pdf_folders)) {
            const Pdf& pdf = other_pdfs_.emplace_back(read_pdf(member, pdf_folders));
            const int number = to_integer(member.substr(set.size() + 1)).value_or(0);
            std::ranges::replace_if(
                member, [](char letter) { return letter == '/' || letter <= ' ' || letter == '\\'; }, '_');
            add({member, NamedWeight::Kind::pdf, 1, 1, pdf.lhapdf_id(), set, error_type, number}, 0, &pdf, {});
        }
    }
}

void EventWeights::add_parameter_points(Reporter& reporter) {
    for (const auto& [name, values] : setup_.card.weights.points) {
        ModelChoice choice = setup_.card.model;
        for (const auto& [parameter, value] : values) choice.set(parameter, value);
        const Model& model = other_models_.emplace_back(choice, reporter, total_width);
        for (const Subprocess& subprocess : setup_.subprocesses) {
            for (const int pdg : subprocess.legs()) {
                if (std::abs(model.particle(pdg).mass) == std::abs(setup_.model.particle(pdg).mass)) continue;
                throw InputError(
                    "the weight '{}' changes the mass of {}, which the events hold on shell. Decay it in the process, "
                    "or scan the mass.",
                    name, model.particle(pdg).name);
            }
        }
        if (setup_.collider.alpha_s && model.alpha_s() != setup_.model.alpha_s())
            throw InputError(
                "the weight '{}' changes aS, which has no effect while alpha_s runs. Vary the scale or the PDF.", name);
        models_.push_back(&model);
        const Pdf* pdf = setup_.collider.pdf ? &*setup_.collider.pdf : nullptr;
        add({name, NamedWeight::Kind::parameters}, models_.size() - 1, pdf, {});
    }
}

/// Traces alpha_s at the scale. If alpha_s is fixed, the result is 0, which stands for each model's own value.
Real EventWeights::trace_alpha_s(const Pdf* pdf, Real scale_squared) const {
    const Collider& collider = setup_.collider;
    if (!collider.alpha_s) return 0;
    const bool is_other_set = pdf != nullptr && pdf != &*collider.pdf && setup_.card.alpha_s == "running";
    return alpha_s_at(is_other_set ? pdf->alpha_s() : *collider.alpha_s, scale_squared);
}

/// The flavours differ from event to event, so the kernel interpolates all that can occur and selects one.
Real EventWeights::trace_luminosity(const Pdf* pdf, Real scale_squared) const {
    if (pdf == nullptr) return 1;
    const std::array<TracedParton, 2> partons = CollisionColumns().partons.read();
    PartonDensities densities(*pdf, {partons[0].momentum_fraction, partons[1].momentum_fraction}, scale_squared);
    Real product = 1;
    for (const std::size_t beam : {0, 1}) {
        std::set<int> flavours;
        for (const Subprocess& subprocess : setup_.subprocesses) {
            for (const int pdg : subprocess.incoming) flavours.insert(setup_.collider.in_proton(pdg, beam));
        }
        Real own = 0;
        for (const int pdg : flavours) own = select(equal(partons[beam].flavour, pdg), densities.of(beam, pdg), own);
        product *= own;
    }
    return product;
}

void EventWeights::load_amplitudes(Precision precision, Dispatcher& dispatcher) {
    amplitudes_.resize(classes_.size());
    std::vector<std::vector<jit::Kernel>> groups(classes_.size() * models_.size());
    const auto trace_class = [&](std::size_t index) {
        const Subprocess& subprocess = classes_[index][0];
        const Skeleton skeleton(setup_.model, subprocess);
        std::set<int> powers;
        for (const Closure& closure : skeleton.closures) powers.insert(skeleton.strong_power(closure));
        if (powers.size() == 1) amplitudes_[index].power = *powers.begin();
        const AmplitudeColumns columns = AmplitudeColumns::alone(subprocess.legs().size());
        for (std::size_t model = 0; model < models_.size() && (powers.size() > 1 || models_.size() > 1); ++model) {
            MatrixElement::Kernels traced = setup_.matrix_element(subprocess, Setup::Beams::anywhere, *models_[model])
                                                ->kernels(columns, precision, 0);
            groups[index * models_.size() + model] = std::move(traced.kernels);
            amplitudes_[index].recipes.push_back(
                {.columns = traced.columns, .given = columns.inputs(), .programs = {}, .kept = {columns.result, 1}});
        }
    };
    dispatcher.for_each(classes_.size(), trace_class, [](std::size_t) {});
    std::vector<Programs> loaded = dispatcher.load_groups(std::move(groups));
    for (std::size_t index = 0; index < classes_.size(); ++index) {
        for (std::size_t model = 0; Recipe& recipe : amplitudes_[index].recipes)
            recipe.programs = std::move(loaded[index * models_.size() + model++]);
    }
}

EventWeights::Point EventWeights::locate(const Event& event, std::array<double, 2> energies) const {
    ExternalPoint external = ExternalPoint::of(event);
    const auto [amplitude, subprocess] = matcher_->match(external.pdgs, external.incoming, event.process);
    Point point{.amplitude = amplitude, .partons = {}, .scale = event.scale, .momenta = {}};
    if (!(event.scale > 0) && (setup_.collider.pdf || setup_.collider.alpha_s))
        throw InputError("the event's scale is {}, but PDFs and alpha_s need a positive one. Repair the file.",
                         event.scale);
    for (std::size_t parton = 0; parton < 2 && setup_.collider.pdf; ++parton) {
        const FourVector<double>& p = external.momenta[parton];
        const std::size_t beam = (external.momenta[0].z > external.momenta[1].z) == (parton == 0) ? 0 : 1;
        const double fraction = (p.e + std::abs(p.z)) / (2 * energies[beam]);
        point.partons[beam] = {fraction, static_cast<double>(setup_.collider.in_proton(external.pdgs[parton], beam))};
        if (!(fraction > 0 && fraction <= 1))
            throw InputError("a parton has {:.4g} of its beam's energy. Repair the file.", fraction);
    }
    if (amplitudes_[amplitude].recipes.empty()) return point;
    const std::vector<FourVector<double>> momenta = in_order_of(*subprocess, external.pdgs, external.momenta);
    check_kinematics(momenta, *subprocess, setup_.model);
    const FourVector<double> total = external.incoming == 2 ? momenta[0] + momenta[1] : momenta[0];
    for (const FourVector<double>& p : momenta)
        std::ranges::copy(p.boosted(total.reversed(), 1 / std::sqrt(total.mass_squared())).components(),
                          std::back_inserter(point.momenta));
    return point;
}

double EventWeights::Work::factor(std::size_t point, Column column) const {
    const ColumnRange row = weights_.factors_.kept;
    return factors_[point * row.size() + row.offset_of(column)];
}

/// An amplitude with one power of g_s is evaluated at the event's own alpha_s, and ratios() scales it from there.
EventWeights::Work::Evaluation EventWeights::Work::needed(std::size_t point, std::size_t variation) const {
    const Variation& own = weights_.variations_[variation];
    const bool scales_as_power = weights_.amplitudes_[points_[point].amplitude].power.has_value();
    const double alpha_s = factor(point, scales_as_power ? weights_.variations_[0].alpha_s : own.alpha_s);
    return {own.model, alpha_s != 0 ? alpha_s : weights_.models_[own.model]->alpha_s()};
}

std::vector<Sweep> EventWeights::Work::plan_amplitudes() {
    std::vector<Sweep> sweeps;
    std::map<const Recipe*, std::size_t> open;
    amplitudes_.resize(points_.size());
    for (std::size_t point = 0; point < points_.size(); ++point) {
        const std::vector<Recipe>& recipes = weights_.amplitudes_[points_[point].amplitude].recipes;
        for (std::size_t variation = 0; variation < weights_.variations_.size(); ++variation) {
            const auto [entry, is_new] = amplitudes_[point].try_emplace(needed(point, variation), 1);
            if (!is_new || recipes.empty()) continue;
            const Recipe* recipe = &recipes[entry->first.model];
            if (!open.contains(recipe) || sweeps[open[recipe]].points() == Sweep::most_points) {
                open[recipe] = sweeps.size();
                sweeps.push_back({recipe});
                targets_.emplace_back();
            }
            std::vector<double> given{entry->first.alpha_s};
            given.insert(given.end(), points_[point].momenta.begin(), points_[point].momenta.end());
            sweeps[open[recipe]].add_run(1, given);
            targets_[open[recipe]].push_back(&entry->second);
        }
    }
    return sweeps;
}

std::vector<Sweep> EventWeights::Work::next(std::vector<Sweep> done) {
    if (points_.empty()) return {};
    if (round_++ == 0) {
        Sweep sweep{&weights_.factors_};
        for (const Point& point : points_) sweep.add_run(1, given_values(point));
        return {sweep};
    }
    if (round_ == 2) {
        factors_ = std::move(done[0].rows);
        return plan_amplitudes();
    }
    for (std::size_t sweep = 0; sweep < done.size(); ++sweep) {
        for (auto value = done[sweep].rows.begin(); double* target : targets_[sweep]) *target = *value++;
    }
    return {};
}

std::vector<std::vector<double>> EventWeights::Work::ratios() const {
    std::vector<std::vector<double>> all(points_.size());
    for (std::size_t point = 0; point < points_.size(); ++point) {
        const int power =
            weights_.setup_.collider.alpha_s ? weights_.amplitudes_[points_[point].amplitude].power.value_or(0) : 0;
        const auto value = [&](std::size_t variation) {
            const Variation& own = weights_.variations_[variation];
            return factor(point, own.luminosity) * std::pow(factor(point, own.alpha_s), power) *
                   amplitudes_[point].at(needed(point, variation));
        };
        const double own = value(0);
        for (std::size_t variation = 1; variation < weights_.variations_.size(); ++variation)
            all[point].push_back(value(variation) / own);
    }
    return all;
}

}  // namespace hemera
