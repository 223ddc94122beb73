#include "jobs/mem/weigh.hpp"

#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/grid_integral.hpp"
#include "jobs/mem/normalisation.hpp"
#include "jobs/mem/ranked_integral.hpp"
#include "jobs/mem/weight_table.hpp"

namespace hemera {

namespace {

constexpr const char* weighing_task = "weights";
/// A work item holds one event to weigh. It also stands for the entries before that event which need no weight, up to
/// this many in all.
constexpr std::size_t most_entries_per_item = 256;
constexpr std::size_t most_faults_reported = 5;

/// The result of a work item is its digest, which shows whether a journal fits the events, and a weight for each
/// hypothesis.
using WeighedItem = std::pair<std::uint64_t, std::vector<Weight>>;

/// Runs the integrals of one event under all hypotheses side by side, so that their sweeps can share launches.
class EventRounds : public Rounds {
  public:
    EventRounds(const Analysis& analysis, const std::vector<WeightPrograms>& programs, const Bytes& item)
        : digest_(stable_hash(item)) {
        if (item.empty()) return;
        const auto event = unpack<ObservedEvent>(item);
        for (const Hypothesis& hypothesis : analysis.hypotheses) {
            const WeightPrograms& own = programs[integrals_.size()];
            if (analysis.card.physics.regular_grid) {
                integrals_.push_back(std::make_unique<GridIntegral>(analysis.card, hypothesis, own, event));
            } else {
                integrals_.push_back(std::make_unique<RankedIntegral>(analysis.card, hypothesis, own, event));
            }
        }
    }

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        std::span<const Sweep> rest = done;
        std::vector<Sweep> sweeps;
        for (const auto& integral : integrals_) {
            integral->take(rest);
            integral->plan(sweeps);
        }
        return sweeps;
    }

    Bytes result() override {
        WeighedItem item{digest_, {}};
        for (const auto& integral : integrals_) item.second.push_back(integral->result());
        return pack(item);
    }

  private:
    std::uint64_t digest_;
    std::vector<std::unique_ptr<EventIntegral>> integrals_;
};

class WeighingTask : public Task {
  public:
    WeighingTask(const Analysis& analysis, const std::vector<WeightPrograms>& programs)
        : analysis_(analysis), programs_(programs) {}

    std::unique_ptr<Rounds> begin(const Bytes& item) const override {
        return std::make_unique<EventRounds>(analysis_, programs_, item);
    }

  private:
    const Analysis& analysis_;
    const std::vector<WeightPrograms>& programs_;
};

class WeighingJob {
  public:
    WeighingJob(const Analysis& analysis, const WeighFiles& files, Precision precision, Machine& machine,
                Reporter& reporter)
        : analysis_(analysis),
          files_(files),
          precision_(precision),
          host_(machine.host()),
          dispatcher_(machine.dispatcher()),
          reporter_(reporter) {}

    /// Compiles all kernels. On any rank but 0, this then works for rank 0, and returns only when the job is over.
    void prepare() {
        const WeighCard& card = analysis_.card;
        for (const Hypothesis& hypothesis : analysis_.hypotheses) {
            if (card.normalisation)
                cross_sections_.emplace_back(hypothesis, files_.pdf_folders, precision_, host_, dispatcher_, reporter_);
            programs_.emplace_back(
                hypothesis,
                WeightPrograms::Options{.precision = precision_, .returns_momenta = card.output.has_momenta},
                dispatcher_, reporter_);
        }
        dispatcher_.define(weighing_task,
                           [this](const Bytes&) { return std::make_unique<WeighingTask>(analysis_, programs_); });
        dispatcher_.lead(identity());
    }

    WeighResult lead() {
        // The files are opened first, so that their faults show before the work is done.
        source_.emplace(files_.events, analysis_.card, analysis_.detector_setup.model,
                        analysis_.detector_setup.detector, reporter_);
        run_with_journal(identity(), files_.journal, {files_.weights}, dispatcher_, reporter_, [&] {
            table_.emplace(files_.weights, analysis_.card, analysis_.hypotheses, source_->own_fields());
            table_->begin(files_.events.first_entry(), files_.record);
            prepare();
            normalise();
            const Stopwatch clock;
            dispatcher_.run({weighing_task, "", [&] { return next_item(); },
                             [&](const Bytes& done) { return take(unpack<WeighedItem>(done)); }});
            result_.seconds = clock.seconds();
            dispatcher_.dismiss_others();
            table_->finish();
        });
        return std::move(result_);
    }

  private:
    /// The rows of a work item whose result has not come back yet.
    struct OpenItem {
        std::uint64_t digest;
        std::vector<EventSource::Row> rows;
        double fraction_read;
    };

    std::string identity() const {
        const std::string range = files_.events.range ? fmt::format("entries = {}\n", files_.events.range->text()) : "";
        return analysis_.identity() + fmt::format("precision = {}\n", name_of(precision_)) + range;
    }

    void normalise() {
        for (const AcceptedCrossSection& cross_section : cross_sections_) {
            const Hypothesis& hypothesis = analysis_.hypotheses[accepted_.size()];
            accepted_.push_back(cross_section.integrate(analysis_.card.physics.seed, *analysis_.card.normalisation));
            for (const auto& [name, point] : hypothesis.weights) {
                result_.cross_sections.emplace_back(name, accepted_.back()[point]);
                table_->set_cross_section(name, accepted_.back()[point].value);
            }
        }
    }

    std::optional<Bytes> next_item() {
        std::vector<EventSource::Row> rows;
        Bytes item;
        while (item.empty() && rows.size() < most_entries_per_item) {
            throw_if_interrupted();
            std::optional<EventSource::Row> row = source_->next();
            if (!row) break;
            if (row->status == WeightStatus::ok) item = pack(std::exchange(row->event, {}));
            rows.push_back(std::move(*row));
        }
        if (rows.empty()) return std::nullopt;
        open_.push_back({stable_hash(item), std::move(rows), source_->fraction_read()});
        return item;
    }

    bool take(WeighedItem done) {
        const OpenItem item = std::move(open_.front());
        open_.pop_front();
        auto& [digest, weights] = done;
        if (digest != item.digest) {
            throw InputError(
                "the journal is of other events than those of '{}'. Give --restart to discard it, or another "
                "--journal.",
                files_.events.path.string());
        }
        for (std::size_t i = 0; i < weights.size(); ++i) {
            result_.evaluations += weights[i].evaluations * static_cast<double>(weights[i].estimates.size());
            if (!accepted_.empty()) divide(weights[i], accepted_[i]);
        }
        for (const EventSource::Row& row : item.rows) {
            ++result_.entries_by_status[table_->write(
                row, row.status == WeightStatus::ok ? weights : std::vector<Weight>())];
            if (!row.fault.empty() && faults_++ < most_faults_reported)
                reporter_.note(fmt::format("{}. The event gets the status {}.", row.fault, name_of(row.status)));
        }
        reporter_.progress("weighing", item.fraction_read);
        return true;
    }

    /// Normalises a weight. The error of a cross section is common to all events, so it is not added to their errors.
    static void divide(Weight& weight, const std::vector<Estimate>& cross_sections) {
        const auto factor = [&](std::size_t point) { return picobarn_per_inverse_gev2 / cross_sections[point].value; };
        for (std::size_t point = 0; point < cross_sections.size(); ++point)
            weight.estimates[point] = weight.estimates[point] * factor(point);
        for (auto& [text, estimate] : weight.assignments) estimate = estimate * factor(0);
    }

    const Analysis& analysis_;
    const WeighFiles& files_;
    Precision precision_;
    Device& host_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    /// The next three lists have one entry for each hypothesis. `cross_sections_` and `accepted_` stay empty unless the
    /// weights are normalised.
    std::vector<WeightPrograms> programs_;
    std::deque<AcceptedCrossSection> cross_sections_;
    std::vector<std::vector<Estimate>> accepted_;

    std::optional<EventSource> source_;
    std::optional<WeightTable> table_;
    std::deque<OpenItem> open_;
    std::size_t faults_ = 0;
    WeighResult result_;
};

}  // namespace

std::optional<WeighResult> weigh(const Analysis& analysis, const WeighFiles& files, Precision precision,
                                 Machine& machine, Reporter& reporter) {
    analysis.card.refuse_to_replace_input(files.weights, files.events.paths());
    WeighingJob job(analysis, files, precision, machine, reporter);
    if (machine.dispatcher().is_leader()) return job.lead();
    job.prepare();
    return std::nullopt;
}

}  // namespace hemera
