#include "jobs/mem/weigh.hpp"

#include <algorithm>
#include <variant>

#include "core/support/checksum.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/exact_weights.hpp"
#include "jobs/mem/grid_integral.hpp"
#include "jobs/mem/normalisation.hpp"
#include "jobs/mem/ranked_integral.hpp"
#include "jobs/mem/weight_table.hpp"

namespace hemera {

namespace {

constexpr const char* weighing_task = "weights";
constexpr std::size_t most_faults_reported = 5;

/// A work item holds the events to weigh, and also stands for the entries among and before them which need no weight.
/// The rows of all items in flight stay in memory, so an item has few entries however rarely they are selected.
constexpr std::size_t entries_per_item = 256;

using HypothesisPrograms = std::variant<WeightPrograms, ExactPrograms>;

/// Released journals have the first kind of digest for items of one event. The second is much quicker.
std::uint64_t digest_of(const Bytes& item, std::size_t events) {
    return events <= 1 ? stable_hash(item) : crc32_of(item);
}

/// Weighs the events of an item under all hypotheses side by side, so that their sweeps can share launches.
///
/// The result starts with the item's digest, which shows whether a journal fits the events, and the number of weights.
/// Then come the weights of the first event under each hypothesis, those of the second, and so on.
class EventRounds : public Rounds {
  public:
    EventRounds(const Analysis& analysis, const std::vector<HypothesisPrograms>& programs, const Bytes& item)
        : programs_(programs) {
        for (std::string_view rest = item; !rest.empty();) get(rest, events_.emplace_back());
        digest_ = digest_of(item, events_.size());
        for (auto own = programs.begin(); const Hypothesis& hypothesis : analysis.hypotheses) {
            if (const auto* exact = std::get_if<ExactPrograms>(&*own)) {
                exact_.emplace_back(analysis.card.output, hypothesis, *exact, events_);
            } else if (!events_.empty()) {
                add_integral(analysis.card, hypothesis, std::get<WeightPrograms>(*own));
            }
            ++own;
        }
    }

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        std::span<const Sweep> rest = done;
        std::vector<Sweep> sweeps;
        for (const auto& integral : integrals_) {
            integral->take(rest);
            integral->plan(sweeps);
        }
        for (ExactWeights& weights : exact_) {
            weights.take(rest);
            weights.plan(sweeps);
        }
        return sweeps;
    }

    Bytes result() override {
        Bytes bytes = pack(digest_, std::uint64_t{events_.size() * programs_.size()});
        for (std::size_t event = 0; event < events_.size(); ++event) {
            auto integral = integrals_.begin();
            for (auto exact = exact_.begin(); const HypothesisPrograms& own : programs_) {
                if (std::holds_alternative<ExactPrograms>(own)) {
                    exact++->put_result(event, bytes);
                } else {
                    put(bytes, (*integral++)->result());
                }
            }
        }
        return bytes;
    }

  private:
    void add_integral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs) {
        HEMERA_EXPECT(events_.size() == 1);
        if (card.physics.regular_grid) {
            integrals_.push_back(std::make_unique<GridIntegral>(card, hypothesis, programs, events_[0]));
        } else {
            integrals_.push_back(std::make_unique<RankedIntegral>(card, hypothesis, programs, events_[0]));
        }
    }

    std::uint64_t digest_ = 0;
    const std::vector<HypothesisPrograms>& programs_;
    std::vector<ObservedEvent> events_;
    /// Each hypothesis has an entry in one of these lists.
    std::vector<std::unique_ptr<EventIntegral>> integrals_;
    std::deque<ExactWeights> exact_;
};

class WeighingTask : public Task {
  public:
    WeighingTask(const Analysis& analysis, const std::vector<HypothesisPrograms>& programs)
        : analysis_(analysis), programs_(programs) {}

    std::unique_ptr<Rounds> begin(const Bytes& item) const override {
        return std::make_unique<EventRounds>(analysis_, programs_, item);
    }

  private:
    const Analysis& analysis_;
    const std::vector<HypothesisPrograms>& programs_;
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
          reporter_(reporter),
          events_per_item_(std::ranges::any_of(analysis.hypotheses, needs_integrals) ? 1 : entries_per_item) {}

    /// Compiles all kernels. On any rank but 0, this then works for rank 0, and returns only when the job is over.
    void prepare() {
        const WeighCard& card = analysis_.card;
        for (const Hypothesis& hypothesis : analysis_.hypotheses) {
            if (card.normalisation)
                cross_sections_.emplace_back(hypothesis, files_.pdf_folders, precision_, host_, dispatcher_, reporter_);
            if (needs_integrals(hypothesis)) {
                const WeightPrograms::Options options{.precision = precision_,
                                                      .returns_momenta = card.output.has_momenta};
                programs_.emplace_back(WeightPrograms(hypothesis, options, dispatcher_, reporter_));
            } else {
                programs_.emplace_back(ExactPrograms(hypothesis, card.output, precision_, dispatcher_, reporter_));
            }
        }
        dispatcher_.define(weighing_task,
                           [this](const Bytes&) { return std::make_unique<WeighingTask>(analysis_, programs_); });
        dispatcher_.lead(identity());
    }

    WeighResult lead() {
        // The files are opened first, so that their faults show before the work is done.
        source_.emplace(files_.events, analysis_.card, analysis_.detector_setup.model,
                        analysis_.detector_setup.detector, reporter_,
                        std::ranges::any_of(analysis_.hypotheses, uses_met));
        run_with_journal(identity(), files_.journal, {files_.weights}, dispatcher_, reporter_, [&] {
            table_.emplace(files_.weights, analysis_.card, analysis_.hypotheses, source_->own_fields());
            table_->begin(files_.events.first_entry(), files_.record);
            prepare();
            normalise();
            const Stopwatch clock;
            // The stage's description keeps a journal from being used for items of another size.
            const Bytes description = events_per_item_ == 1 ? "" : pack(events_per_item_, entries_per_item);
            dispatcher_.run({weighing_task, description, [&] { return next_item(); },
                             [&](const Bytes& done) { return take(done); }});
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
        rows.reserve(events_per_item_);
        Bytes item;
        std::size_t events = 0;
        while (events < events_per_item_ && rows.size() < entries_per_item) {
            throw_if_interrupted();
            std::optional<EventSource::Row> row = source_->next();
            if (!row) break;
            if (row->status == WeightStatus::ok) {
                put(item, std::exchange(row->event, {}));
                ++events;
            }
            rows.push_back(std::move(*row));
        }
        if (rows.empty()) return std::nullopt;
        open_.push_back({digest_of(item, events), std::move(rows), source_->fraction_read()});
        return item;
    }

    bool take(std::string_view done) {
        const OpenItem item = std::move(open_.front());
        open_.pop_front();
        std::pair<std::uint64_t, std::uint64_t> digest_and_count;
        get(done, digest_and_count);
        if (digest_and_count.first != item.digest) {
            throw InputError(
                "the journal is of other events than those of '{}'. Give --restart to discard it, or another "
                "--journal.",
                files_.events.path.string());
        }
        std::vector<Weight> weights(programs_.size());
        for (const EventSource::Row& row : item.rows) {
            const std::size_t count = row.status == WeightStatus::ok ? weights.size() : 0;
            for (std::size_t i = 0; i < count; ++i) {
                get(done, weights[i]);
                result_.evaluations += weights[i].evaluations * static_cast<double>(weights[i].estimates.size());
                if (!accepted_.empty()) divide(weights[i], accepted_[i]);
            }
            ++result_.entries_by_status[table_->write(row, std::span(weights).first(count))];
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
    std::size_t events_per_item_;
    /// The next three lists have one entry for each hypothesis. `cross_sections_` and `accepted_` stay empty unless the
    /// weights are normalised.
    std::vector<HypothesisPrograms> programs_;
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
