#include "jobs/generate/generate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/stored_work.hpp"
#include "input/card/card_writer.hpp"
#include "io/events/event_writer.hpp"
#include "jobs/generate/event_writing.hpp"
#include "jobs/generate/grid_check.hpp"
#include "jobs/generate/merging_settings.hpp"
#include "jobs/generate/run_histograms.hpp"
#include "physics/collider/beam_choice.hpp"
#include "physics/collider/scale_choice.hpp"
#include "physics/cross_section/process_integrator.hpp"
#include "physics/model/shower_tables.hpp"
#include "physics/setup/warnings.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

constexpr const char* writing_task = "events";

/// The first events settle the ceiling and the cross section, and are written after all their trials. Any further ones
/// are written as they are made. A very small overweight can only be kept to by looking at all events.
std::size_t settling_events(const IntegrationGoal& goal) {
    constexpr std::size_t most = 1'000'000;
    constexpr double least_overweight = 1e-4;
    return goal.overweight < least_overweight ? goal.events : std::min(goal.events, most);
}

/// One run of event generation. Rank 0 calls lead(), and every other MPI rank calls serve().
class GenerationJob {
  public:
    GenerationJob(const Card& card, const GenerateFiles& files, Precision precision, Machine& machine,
                  Reporter& reporter)
        : setup_(card, files.pdf_folders, machine.host(), reporter),
          decays_(settle_decays(setup_, machine.host(), reporter)),
          goal_(goal_of(card)),
          files_(files),
          precision_(precision),
          host_(machine.host()),
          dispatcher_(machine.dispatcher()),
          reporter_(reporter) {
        // A saved grid must have the accuracy by itself.
        if (!files.save_grid) goal_.events_in_integral = settling_events(goal_);
    }

    void serve() { prepare(); }

    /// A run with a bias reports this integral in place of its own.
    void set_unbiased(Integral integral) { unbiased_ = std::move(integral); }

    GenerateResult lead() {
        GenerateResult result;
        run_with_journal(identity(), files_.journal, outputs(), dispatcher_, reporter_, [&] { result = run(); });
        return result;
    }

  private:
    /// A text with all that the results depend on, apart from the hardware's rounding. All ranks, and a journal from
    /// which the run resumes, must have the same.
    std::string identity() const {
        const Card& card = setup_.card;
        return card_text(card, setup_.model, CardParts::all) +
               fmt::format("precision = {}\nregular grid = {}\nsaved grid = {}\n", name_of(precision_),
                           card.regular_grid ? card.points_per_axis : 0, files_.grid.has_value());
    }

    /// A pipe or a device has no place beside it for another file.
    bool has_pythia_settings() const {
        return goal_.events > 0 && is_for_merging(setup_.card) && !fs::is_other(files_.events);
    }

    std::vector<fs::path> outputs() const {
        std::vector<fs::path> paths;
        if (goal_.events > 0) paths.push_back(files_.events);
        if (has_pythia_settings()) paths.push_back(pythia_settings_file(files_.events));
        if (files_.save_grid) paths.push_back(*files_.save_grid);
        return paths;
    }

    /// Loads the kernels and defines the tasks. On any rank but 0, it then works for the leader until the job is over.
    void prepare() {
        HistogramDefinitions definitions = histograms_in(setup_.card.histograms);
        if (!setup_.card.weights.empty() && goal_.events + files_.planned_events + definitions.size() > 0)
            weights_.emplace(setup_, files_.pdf_folders, precision_, dispatcher_, reporter_);
        integrands_.emplace(setup_, precision_, dispatcher_, host_, reporter_);
        if (!definitions.empty()) {
            histograms_.emplace(
                HistogramFiller::Request{setup_, std::move(definitions), weights_ ? &*weights_ : nullptr}, *integrands_,
                precision_, dispatcher_, reporter_);
        }
        dispatcher_.define(writing_task, [this](const Bytes& description) { return make_writing_task(description); });
        dispatcher_.lead(identity());
    }

    GenerateResult run() {
        // Outputs are opened first, so that a wrong path shows before the work is done.
        std::optional<EventWriter> events_file;
        std::optional<PendingFile> grid_file;
        if (goal_.events > 0) events_file.emplace(files_.events);
        if (files_.save_grid) grid_file.emplace(*files_.save_grid);
        std::optional<PendingFile> pythia_file;
        if (has_pythia_settings())
            pythia_file.emplace(pythia_settings_file(files_.events)).write(pythia_settings(setup_));

        describe_run();
        if (!is_for_merging(setup_.card)) {
            check_once(setup_.card.stored_work.get(), "double counting",
                       [&] { warn_of_double_counting(setup_.card, setup_.model, setup_.subprocesses, reporter_); });
        }
        if (events_file) slha_ = slha_for_showers();
        prepare();
        GenerateResult result = result_of(integrate());
        if (grid_file)
            grid_file->write(grid_text(integrand_card(), goal_.seed, integrands_->tallies().integrands(),
                                       result.integral, unbiased_));
        if (events_file) write_events(*events_file, result);
        if (histograms_) result.histograms = histograms_->finish(result.integral, goal_.seed);
        dispatcher_.dismiss_others();
        if (events_file) events_file->finish();
        if (pythia_file) pythia_file->commit();
        if (grid_file) grid_file->commit();
        return as_reported(std::move(result));
    }

    GenerateResult as_reported(GenerateResult result) const {
        if (!unbiased_) return result;
        const Integral biased = std::exchange(result.integral, *unbiased_);
        result.integral.evaluations += biased.evaluations;
        result.integral.irregular += biased.irregular;
        return result;
    }

    GenerateResult result_of(Integral integral) const {
        GenerateResult result{.is_decay = setup_.collider.is_decay(),
                              .subprocesses = {},
                              .integral = std::move(integral),
                              .events = goal_.events};
        for (const AmplitudeClass& members : setup_.classes) {
            std::vector<std::string>& names = result.subprocesses.emplace_back();
            for (const Subprocess& member : members) names.push_back(member.name(setup_.model));
        }
        result.seed = goal_.seed;
        result.card = card_text(setup_.card, setup_.model, CardParts::all);
        if (setup_.card.phase_space != PhaseSpaceChoice::flat && !setup_.card.regular_grid)
            result.diagrams = leading_diagrams(result);
        return result;
    }

    std::vector<GenerateResult::LeadingDiagram> leading_diagrams(const GenerateResult& result) const {
        constexpr std::size_t most = 8;
        struct GroupShare {
            double size;
            std::size_t part;
            SamplerChannel group;
        };
        std::vector<GroupShare> shares;
        double total = 0;
        for (std::size_t part = 0; part < integrands_->parts().size(); ++part) {
            const double size = std::abs(result.integral.parts[part].value);
            Sampler& sampler = integrands_->parts()[part]->sampler();
            for (const SamplerChannel group : sampler.all_channels()) {
                if (integrands_->parts()[part]->channel(group) != nullptr)
                    shares.push_back({size * sampler.weights()[group], part, group});
            }
            total += size;
        }
        std::ranges::stable_sort(shares, {}, [](const GroupShare& share) { return -share.size; });
        std::vector<GenerateResult::LeadingDiagram> diagrams;
        for (const auto& [size, part, group] : std::span(shares).first(std::min(most, shares.size()))) {
            const Propagators& propagators = integrands_->parts()[part]->channel(group)->propagators;
            diagrams.push_back({.diagram = diagram_of(setup_.model, setup_.classes[part][0], propagators),
                                .subprocess = result.subprocesses[part][0],
                                .share = size / total});
        }
        return diagrams;
    }

    std::string integrand_card() const { return card_text(setup_.card, setup_.model, CardParts::integrand_only); }

    void describe_run() {
        const Card& card = setup_.card;
        if (!setup_.collider.is_decay()) {
            std::string scales = setup_.collider.scale.text;
            for (const UserFormula& scale : card.factorisation_scales) scales += ", factorisation scale " + scale.text;
            if (is_mlm(card)) scales += fmt::format(", MLM merging with xqcut {}", xqcut_of(card));
            reporter_.note(fmt::format("Beams: {}, scale {}", describe_beams(card), scales));
        }
        reporter_.note(
            fmt::format("Process: {} in the model {}, widths {}; {} subprocess(es), {} distinct amplitude(s)",
                        fmt::join(card.processes, "; "), setup_.model.name(), name_of(setup_.widths()),
                        setup_.subprocesses.size(), setup_.classes.size()));
    }

    Integral integrate() {
        std::optional<SavedGrid> saved;
        if (files_.grid) saved = usable_grid(*files_.grid, setup_, *integrands_, goal_, dispatcher_, reporter_);
        IntegrationGoal planned = goal_;
        planned.events = std::max(goal_.events, files_.planned_events);
        if (!saved) return integrands_->integrate(planned);
        unbiased_ = std::move(saved->unbiased);
        if (saved->has_samplers && saved->seed == goal_.seed && goal_.events > 0) {
            reporter_.note(
                "The grid was made with this same seed. If that run wrote events, these repeat them: give another "
                "--seed.");
        }
        const Estimate total = saved->integral.total();
        if (saved->has_samplers && setup_.card.accuracy && total.error() > goal_.accuracy * std::abs(total.value))
            reporter_.note("The grid is less accurate than asked for, and is not integrated again.");
        return std::move(saved->integral);
    }

    /// The model's parameters in SLHA format, with the tables that a parton shower needs for the outgoing particles.
    std::string slha_for_showers() const {
        std::set<int> outgoing;
        for (const AmplitudeClass& members : setup_.classes) {
            for (const Subprocess& member : members) {
                const std::vector<int> legs = member.legs();
                outgoing.insert(legs.begin() + std::ssize(member.incoming), legs.end());
            }
        }
        if (decays_) return decays_->slha_for_showers(outgoing, reporter_);
        return setup_.model.slha(shower_tables(setup_.model, setup_.card.model, outgoing, reporter_));
    }

    /// The contents of the event file's header.
    RunRecord run_record(const GenerateResult& result) const {
        const Integral& integral = result.integral;
        std::map<int, Estimate> by_process;
        for (std::size_t i = 0; i < integral.parts.size(); ++i)
            by_process[setup_.classes[i][0].process_number()] += integral.parts[i];
        const Collider& collider = setup_.collider;
        RunRecord run{
            .version = HEMERA_VERSION,
            .header = {{"hemeracard", result.card}, {"hemerarun", summary_json(result) + "\n"}, {"slha", slha_}},
            .beams = collider.beams,
            .energies = {collider.sides[0].energy, collider.sides[1].energy},
            .lhapdf_id = collider.pdf ? collider.pdf->lhapdf_id() : 0,
            .greatest_weight = std::abs(integral.total().value) * result.unweighting.greatest_weight,
            .processes = {}};
        if (collider.second_pdf) run.second_lhapdf_id = collider.second_pdf->lhapdf_id();
        for (const auto& [number, estimate] : by_process)
            run.processes.push_back({estimate.value, estimate.error(), number});
        if (is_for_merging(setup_.card)) run.header.emplace_back("MGRunCard", merging_run_card(setup_));
        if (weights_) run.weights = weights_->names();
        return run;
    }

    std::unique_ptr<Task> make_writing_task(const Bytes& packed) const {
        auto description = unpack<EventWritingTask::Description>(packed);
        auto builder = std::make_unique<const EventBuilder>(setup_, integrands_->parts(), description.event_counts,
                                                            host_, dispatcher_);
        auto decays = decays_ ? std::make_unique<const GeneratedDecays>(setup_, *decays_, description.event_counts,
                                                                        description.encoder.run, host_)
                              : nullptr;
        return std::make_unique<EventWritingTask>(std::move(builder), weights_ ? &*weights_ : nullptr,
                                                  std::move(decays), integrands_->tallies(), std::move(description));
    }

    void write_events(EventWriter& file, GenerateResult& result) {
        IntegrationGoal settling = goal_;
        settling.events = settling_events(goal_);
        UnweightedPoints points(integrands_->tallies(), result.integral, settling, scratch_folder_for(files_.events),
                                dispatcher_, reporter_);
        result.unweighting = points.summary();
        RunRecord record = run_record(as_reported(result));
        const EventOptions options =
            EventOptions::settle(setup_.card, decays_ ? decays_->model() : setup_.model, record);
        EventWritingTask::Description description{.event_counts = points.counts(),
                                                  .total = std::abs(result.integral.total().value),
                                                  .encoder = file.begin(record),
                                                  .settled = points.settled(),
                                                  .samplers = {},
                                                  .options = options};
        if (is_mlm(setup_.card) && description.encoder.format != EventFormat::lhe)
            reporter_.note("Warning: only an LHE file holds the jets' scales, which Pythia needs to merge the events.");
        if (goal_.events > settling.events) {
            description.samplers = integrands_->tallies().samplers();
            for (std::size_t& count : description.event_counts) count = 1 + count * (goal_.events / settling.events);
        }
        // Binary events, and those that are mostly PDF weights, are made again about as fast as a journal could store
        // them, unless they need costly trials or amplitudes.
        constexpr std::size_t many_weights = 30;
        const bool is_mostly_writing = weights_
                                           ? weights_->names().size() >= many_weights && !weights_->needs_amplitudes()
                                           : description.encoder.format == EventFormat::lheh5;
        constexpr double operations_of_cheap_event = 1e6;
        const bool is_cheap =
            goal_.events == settling.events || mean_cost(integrands_->tallies().integrands(), result.integral) <
                                                   operations_of_cheap_event * result.unweighting.efficiency;
        if (is_mostly_writing && is_cheap) dispatcher_.keep_journal(nullptr);
        reporter_.progress("compiling", 0);
        run_writing_stage(pack(description), points, file, result);
        report_overweights(result.decay_overweights, goal_.events, reporter_);
    }

    void run_writing_stage(Bytes description, UnweightedPoints& points, EventWriter& file, GenerateResult& result) {
        using Item = EventWritingTask::Item;
        std::size_t items = 0;
        std::size_t handed_out = 0;
        const auto next = [&]() -> std::optional<Bytes> {
            if (handed_out == goal_.events) return std::nullopt;
            Item item{items++, handed_out, points.next(Item::most_given_points), 0};
            if (item.points.empty()) item.fresh_points = std::min(goal_.events - handed_out, Item::most_fresh_points);
            handed_out += item.points.size() + item.fresh_points;
            return pack(item);
        };
        const auto events = static_cast<double>(goal_.events);
        double written = 0;
        std::vector<double> means(weights_ ? weights_->names().size() + 1 : 0);
        const auto take = [&](const Bytes& packed) {
            const EventWritingTask::Result done(packed);
            file.write(done.block);
            for (std::size_t i = 0; i < done.sums.size(); ++i) means[i] += done.sums[i] / events;
            result.decay_overweights += done.decay_overweights;
            result.integral.evaluations += done.counts.trials;
            result.integral.irregular += done.counts.irregular;
            result.unweighting.overweight_points += done.counts.overweight_points;
            reporter_.progress("writing", (written += static_cast<double>(done.events)) / events);
            return true;
        };
        dispatcher_.run({.task = writing_task, .description = std::move(description), .next = next, .take = take});
        if (weights_) result.weights = weights_->summary(means.back(), means);
    }

    Setup setup_;
    /// It is null if the events stay undecayed.
    std::unique_ptr<const DecayCatalogue> decays_;
    IntegrationGoal goal_;
    const GenerateFiles& files_;
    Precision precision_;
    Device& host_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::optional<ProcessIntegrator> integrands_;
    std::optional<EventWeights> weights_;
    std::optional<RunHistograms> histograms_;
    std::string slha_;
    std::optional<Integral> unbiased_;
};

/// Integrates a card without its bias, which gives the cross section.
std::optional<GenerateResult> integrate_unbiased(Card card, const GenerateFiles& files, Precision precision,
                                                 Machine& machine, Reporter& reporter) {
    card.accuracy = goal_of(card).accuracy;
    card.bias.reset();
    card.events = 0;
    card.weights = {};
    card.histograms = {};
    GenerateFiles own{};
    own.pdf_folders = files.pdf_folders;
    return generate(card, own, precision, machine, reporter);
}

}  // namespace

std::optional<GenerateResult> generate(const Card& card, const GenerateFiles& files, Precision precision,
                                       Machine& machine, Reporter& reporter, const PlaceInJob& place) {
    if (card.regular_grid && (card.events > 0 || files.grid || files.save_grid)) {
        throw InputError("{}: the regular grid only integrates. Give --events 0 and no grid file, or use VEGAS.",
                         card.place_of("integration.method"));
    }
    for (const std::optional<fs::path>& grid : {files.grid, files.save_grid}) {
        if (card.events > 0 && grid && is_same_file(*grid, files.events))
            throw InputError("the events and the grid would both be '{}'. Give them different names.",
                             files.events.string());
    }
    const bool has_histograms = !histograms_in(card.histograms).empty();
    if (card.regular_grid && has_histograms)
        throw InputError("{}: the regular grid fills no histograms. Remove them, or use VEGAS.",
                         card.place_of("integration.method"));
    if (card.events + files.planned_events == 0 && !has_histograms && !card.weights.empty())
        reporter.note("Without events, there are no further weights.");
    std::optional<GenerateResult> unbiased;
    // A saved grid has the integral without the bias too.
    if (card.bias && !files.grid) {
        const bool needs_bias = card.events > 0 || files.save_grid || has_histograms;
        place.announce(needs_bias);
        reporter.note("The cross section is integrated without the bias.");
        unbiased = integrate_unbiased(card, files, precision, machine, reporter);
        if (!needs_bias) return unbiased;
    }
    place.announce(false);
    GenerationJob job(card, files, precision, machine, reporter);
    if (unbiased) job.set_unbiased(unbiased->integral);
    if (machine.dispatcher().is_leader()) return job.lead();
    job.serve();
    return std::nullopt;
}

}  // namespace hemera
