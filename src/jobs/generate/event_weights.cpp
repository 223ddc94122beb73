#include "jobs/generate/event_weights.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/setup/stored_steps.hpp"
#include "physics/setup/total_width.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_named_weights = 2000;

/// This many members of a PDF set are read and interpolated together.
constexpr std::size_t members_at_once = 40;

/// Only a single PDF set is varied, and the shares of effective bosons' helicities differ from event to event.
void refuse_missing_variations(const Setup& setup) {
    const Card& card = setup.card;
    const auto is_other = [](const Beam& beam) { return beam.radiates() && !beam.has_partons(); };
    if (!setup.collider.second_pdf && std::ranges::none_of(setup.collider.sides, is_other)) return;
    const std::string names = fmt::to_string(fmt::join(card.pdfs, " and "));
    const auto varies = [](double factor) { return factor != 1; };
    if (!setup.collider.ultraperipheral && std::ranges::any_of(card.weights.factorisation, varies))
        throw InputError(
            "the weights cannot vary the factorisation scale of collider.pdf = {}. Set weights.factorisation = [1], "
            "and make a run for each scale.",
            names);
    if (!card.weights.pdfs.empty())
        throw InputError("{}: weights.pdfs does not apply to collider.pdf = {}. Remove it.",
                         card.place_of("weights.pdfs"), names);
    if (!card.weights.points.empty() && std::ranges::any_of(setup.collider.sides, &Beam::has_effective_bosons))
        throw InputError("weights.parameters does not apply to collider.pdf = {}. Scan the parameters instead.", names);
}

}  // namespace

EventWeights::EventWeights(const Setup& setup, const std::vector<std::filesystem::path>& pdf_folders,
                           Precision precision, Dispatcher& dispatcher, Reporter& reporter)
    : setup_(setup),
      models_{&setup.model},
      settings_{{.alpha_s = setup.collider.alpha_s ? &*setup.collider.alpha_s : nullptr}} {
    refuse_missing_variations(setup);
    if (setup.collider.pdf) add_luminosities(pdfs_.emplace_back(std::span(&setup.collider.pdf->data(), 1)), 1);
    add_scales();
    for (const std::string& name : setup.card.weights.pdfs)
        at_place(setup.card.place_of("weights.pdfs"), [&] { add_pdfs(name, pdf_folders, dispatcher.team()); });
    add_parameter_points(reporter);
    const auto group = [&] {
        return group_by_amplitude(setup.subprocesses, setup.model, [&](const Subprocess& subprocess) {
            std::string others;
            for (const Model& model : other_models_)
                others += std::to_string(Skeleton(model, subprocess).fingerprint());
            return others;
        });
    };
    classes_ = other_models_.empty() ? recall_classes(setup.card, "classes of weights", group) : group();
    matcher_.emplace(setup.model, classes_);
    load_amplitudes(precision, dispatcher);
}

void EventWeights::add(NamedWeight name, const Setting& setting, std::size_t luminosity) {
    if (std::ranges::count(names_, name.id, &NamedWeight::id) > 0)
        throw InputError("two weights are named '{}'. Ask for each once.", name.id);
    if (names_.size() == max_named_weights)
        throw InputError("an event may have at most {} weights. Ask for fewer.", max_named_weights);
    names_.push_back(std::move(name));
    const auto place = static_cast<std::size_t>(std::ranges::find(settings_, setting) - settings_.begin());
    if (place == settings_.size()) settings_.push_back(setting);
    variations_.push_back({.setting = place, .luminosity = luminosity});
}

std::size_t EventWeights::add_luminosities(const PdfMembers& members, double scale_factor) {
    luminosities_.push_back({&members, scale_factor});
    return std::exchange(luminosity_count_, luminosity_count_ + members.size());
}

void EventWeights::add_scales() {
    const std::optional<Pdf>& pdf = setup_.collider.pdf;
    std::map<double, std::size_t> luminosity_at{{1, 0}};
    for (const double renormalisation : setup_.card.weights.renormalisation) {
        for (const double factorisation : pdf ? setup_.card.weights.factorisation : std::vector{1.0}) {
            if (renormalisation == 1 && factorisation == 1) continue;
            if (!luminosity_at.contains(factorisation))
                luminosity_at[factorisation] = add_luminosities(pdfs_[0], factorisation);
            add({fmt::format("MUR{}_MUF{}", renormalisation, factorisation), NamedWeight::Kind::scales, renormalisation,
                 factorisation, pdf ? pdf->lhapdf_id() : 0},
                {.alpha_s = settings_[0].alpha_s, .scale_factor = renormalisation}, luminosity_at[factorisation]);
        }
    }
}

void EventWeights::add_pdfs(const std::string& name, const std::vector<std::filesystem::path>& pdf_folders,
                            const ThreadTeam& team) {
    if (!setup_.collider.pdf) throw InputError("these beams have no PDF to vary. Remove weights.pdfs.");
    const auto [set, only_member] = PdfName(name);
    const PdfSetInfo info = pdf_set_info(set, pdf_folders);
    const auto read = pdf_set_reader(set, pdf_folders);
    if (!only_member) whole_sets_.push_back({.info = info, .first_weight = names_.size()});
    const std::size_t count = only_member ? 1 : info.members;
    for (std::size_t done = 0; done < count; done += members_at_once) {
        const int first = only_member.value_or(static_cast<int>(done));
        std::vector<PdfData> members(std::min(members_at_once, count - done),
                                     {.alpha_s = setup_.collider.pdf->alpha_s()});
        team.for_each(members.size(), [&](std::size_t i) { members[i] = read(first + static_cast<int>(i)); });
        for (auto start = members.begin(); start != members.end();) {
            const auto end = std::find_if_not(start, members.end(), [&](const PdfData& member) {
                return PdfMembers::have_same_layout(*start, member);
            });
            add_members(info, first + static_cast<int>(start - members.begin()), {start, end});
            start = end;
        }
    }
}

void EventWeights::add_members(const PdfSetInfo& set, int first_number, std::span<const PdfData> members) {
    const std::string set_name = set.folder.filename();
    std::size_t luminosity = add_luminosities(pdfs_.emplace_back(members), 1);
    for (int number = first_number; const PdfData& member : members) {
        std::string id = fmt::format("{}_{}", set_name, number);
        std::ranges::replace_if(id, [](char letter) { return letter <= ' ' || letter == '\\'; }, '_');
        add({id, NamedWeight::Kind::pdf, 1, 1, member.lhapdf_id, set_name, set.error_type, number++},
            {.alpha_s = alpha_s_for(member)}, luminosity++);
    }
}

const StrongCoupling* EventWeights::alpha_s_for(const PdfData& member) {
    const StrongCoupling* const own = settings_[0].alpha_s;
    if (own == nullptr || setup_.card.alpha_s != "running" || *own == member.alpha_s) return own;
    const auto known = std::ranges::find(other_couplings_, member.alpha_s);
    return known != other_couplings_.end() ? &*known : &other_couplings_.emplace_back(member.alpha_s);
}

void EventWeights::add_parameter_points(Reporter& reporter) {
    for (const auto& [name, values] : setup_.card.weights.points) {
        ModelChoice choice = setup_.card.model;
        for (const auto& [parameter, value] : values) choice.set(parameter, value);
        Model& model = other_models_.emplace_back(choice, reporter, total_width);
        if (const auto& alpha_s = setup_.collider.alpha_s)
            model.run_with([&](double scale) { return alpha_s->at(scale); });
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
        add({name, NamedWeight::Kind::parameters}, {.model = models_.size() - 1, .alpha_s = settings_[0].alpha_s}, 0);
        setting_of_model_.push_back(variations_.back().setting);
    }
}

void EventWeights::load_amplitudes(Precision precision, Dispatcher& dispatcher) {
    amplitudes_.resize(classes_.size());
    std::vector<std::vector<jit::Kernel>> groups(classes_.size() * models_.size());
    const auto trace_class = [&](std::size_t index) {
        const Subprocess& subprocess = classes_[index][0];
        const Skeleton skeleton(setup_.model, subprocess);
        std::set<int> powers;
        for (const Closure& closure : skeleton.closures) powers.insert(skeleton.strong_power(closure));
        const bool is_plain_power = powers.size() == 1 && !setup_.model.has_running_couplings();
        if (is_plain_power) amplitudes_[index].power = *powers.begin();
        if (!is_plain_power && std::ranges::any_of(setup_.collider.sides, &Beam::has_effective_bosons))
            throw InputError(
                "with effective bosons, weights.scales needs one order of alpha_s. Fix it, or remove them.");
        const AmplitudeColumns columns = AmplitudeColumns::alone(subprocess.legs().size());
        for (std::size_t model = 0; model < models_.size() && (!is_plain_power || models_.size() > 1); ++model) {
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

bool EventWeights::needs_amplitudes() const {
    return std::ranges::any_of(amplitudes_, [](const Amplitude& amplitude) { return !amplitude.recipes.empty(); });
}

WeightSummary EventWeights::summary(double own_mean, const std::vector<double>& means) const {
    return WeightSummary::of(names_, whole_sets_, own_mean, means);
}

}  // namespace hemera
