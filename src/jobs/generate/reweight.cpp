#include "jobs/generate/reweight.hpp"

#include <cmath>
#include <deque>
#include <memory>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "input/card/card_writer.hpp"
#include "io/events/event_reader.hpp"
#include "io/events/lhe_copy.hpp"
#include "jobs/generate/event_weights.hpp"
#include "jobs/generate/file_beams.hpp"

namespace hemera {

namespace {

constexpr const char* reweighting_task = "reweighting";
constexpr std::size_t reweighted_per_item = 512;

/// The workers' side of reweighting. A work item is a list of EventWeights::Point, and its result has each point's
/// ratios of the new weights to the event's own.
class ReweightingTask : public Task {
  public:
    explicit ReweightingTask(const EventWeights& weights) : weights_(weights) {}

    bool uses_devices() const override { return weights_.needs_amplitudes(); }
    std::unique_ptr<Rounds> begin(const Bytes& item) const override {
        return std::make_unique<ItemRounds>(
            EventWeights::Work(weights_, unpack<std::vector<EventWeights::Point>>(item)));
    }

  private:
    class ItemRounds : public Rounds {
      public:
        explicit ItemRounds(EventWeights::Work work) : work_(std::move(work)) {}
        std::vector<Sweep> next(std::vector<Sweep> done) override { return work_.next(std::move(done)); }
        Bytes result() override { return pack(work_.ratios()); }

      private:
        EventWeights::Work work_;
    };

    const EventWeights& weights_;
};

/// Radiating leptons count as point-like, since their densities cancel in the weights of other parameters.
void take_beams(Card& card, const LheHeader& header, const ReweightFiles& files) {
    const FileBeams own(header, files.events);
    if (own.has_effective_bosons)
        throw InputError("{}: events of effective W, Z or photon beams (eva) cannot be reweighted. Generate anew.",
                         files.events.string());
    if (own.has_other_densities && (!card.weights.pdfs.empty() || !card.weights.renormalisation.empty()))
        throw InputError(
            "{}: weights.scales and weights.pdfs do not apply to events with isr, iww, edff, chff or two PDF sets. Ask "
            "for weights.parameters alone.",
            files.events.string());
    if (own.has_other_densities || card.pdfs == std::vector<std::string>{"none"}) card.pdfs.clear();
    card.beams.clear();
    for (const int code : header.beams)
        card.beams.emplace_back(code == proton ? "p" : (code == -proton ? "pbar" : "point"));
    card.sqrt_s.reset();
    card.energies = {header.energies[0], header.energies[1]};
    card.energy_spreads.clear();
    if (own.is_polarised()) card.polarisations = {own.polarisations[0], own.polarisations[1]};
    card.places["collider.energies"] = files.events.string();
}

/// Makes the card describe the setting in which the events were made. The beams come from the file's header, and so do
/// the parameters and the PDF unless the card gives them. The cuts are dropped, since the events have passed theirs.
void complete_from_header(Card& card, const LheHeader& header, const ReweightFiles& files, Reporter& reporter) {
    const double bwcutoff = card.cuts.value_or(CutSettings()).bwcutoff;
    card.cuts.emplace().bwcutoff = bwcutoff;
    card.cuts_amend_defaults = false;
    if (const std::string slha = header.element("slha"); !slha.empty() && !card.model.param_card) {
        card.model.param_card = ParamCard::parse(slha, files.events.string() + " <slha>");
        reporter.note("The events' own parameters are taken from the file's header.");
    }
    if (header.beams[1] == 0) return;
    take_beams(card, header, files);
    if (std::ranges::count(card.beams, "point") == 2 || !card.pdfs.empty()) return;
    if (const std::optional<std::string> set = pdf_with_id(header.lhapdf_id, files.pdf_folders))
        return card.pdfs.push_back(*set);
    // Without variations of the PDF or the scale, the PDF cancels in every ratio.
    if (card.weights.pdfs.empty() && card.weights.renormalisation.empty()) return;
    throw InputError(
        "{}: the events' PDF has the number {}, which no installed set has. Install it, or name it in collider.pdf.",
        files.events.string(), header.lhapdf_id);
}

/// An event's record has one scale, although its weight may hold several.
void warn_of_lost_scales(const Card& card, const LheHeader& header, Reporter& reporter) {
    if (card.weights.pdfs.empty() && card.weights.renormalisation.empty()) return;
    const std::string run_card = header.element("MGRunCard");
    const bool is_merged = std::ranges::any_of(lines_of(run_card), [](std::string_view line) {
        const std::vector<std::string_view> words = split(line, " \t=!");
        return words.size() > 1 && words[1] == "ickkw" && words[0] != "0";
    });
    if (!is_merged && header.element("hemeracard").find("factorisation_scale") == std::string::npos) return;
    reporter.note(
        "Warning: these events are merged, or have separate scales, but their scale and PDF weights are computed at "
        "SCALUP alone. For exact ones, ask for the weights when the events are generated.");
}

/// The leader's side of reweighting. It reads the events into work items, and copies them to the output with the
/// weights that come back.
class ReweightedFile {
  public:
    ReweightedFile(const ReweightFiles& files, const EventWeights& weights, int lhapdf_id)
        : files_(files),
          weights_(weights),
          copy_(files.events, files.output, weights.names(), lhapdf_id),
          lines_(files.events),
          events_(read_lhe(lines_)),
          sums_(weights.names().size()) {}

    /// Reads the points of the next work item. There are none at the end of the file.
    std::vector<EventWeights::Point> read_item() {
        std::vector<EventWeights::Point> points;
        for (Event event; points.size() < reweighted_per_item && read_event(event);) {
            points.push_back(at_place(lines_.place(events_->line()), [&] { return weights_.locate(event); }));
            waiting_.push_back({events_->line(), event.weight});
        }
        return points;
    }
    double fraction_read() const { return lines_.fraction_read(); }

    /// Writes the earliest event that still waits for its new weights, which are its own weight times these ratios.
    void write_event(std::vector<double> ratios) {
        const WaitingEvent event = waiting_.front();
        waiting_.pop_front();
        std::vector<double> new_weights = std::move(ratios);
        for (std::size_t i = 0; i < new_weights.size(); ++i) {
            if (!std::isfinite(new_weights[i]))
                throw InputError(
                    "{}: this event has no weight in the card's own process, parameters and PDF. Give those that it "
                    "was made with.",
                    lines_.place(event.line));
            new_weights[i] *= event.weight;
            sums_[i] += new_weights[i];
        }
        copy_.copy_event(event.line, event.weight, new_weights);
        own_sum_ += event.weight;
        ++written_;
    }

    ReweightResult finish() {
        if (written_ == 0)
            throw InputError("{}: the file holds no event. Is it the right one?", files_.events.string());
        copy_.finish();
        const auto events = static_cast<double>(written_);
        for (double& sum : sums_) sum /= events;
        return {written_, own_sum_ / events, weights_.summary(own_sum_ / events, sums_)};
    }

  private:
    struct WaitingEvent {
        std::size_t line;
        double weight;
    };

    bool read_event(Event& event) {
        is_at_end_ = is_at_end_ || !events_->next(event);
        return !is_at_end_;
    }

    const ReweightFiles& files_;
    const EventWeights& weights_;
    LheCopy copy_;
    LineReader lines_;
    std::unique_ptr<EventReader> events_;
    bool is_at_end_ = false;
    /// The events that have been read but not yet written, in the order of the file.
    std::deque<WaitingEvent> waiting_;
    std::size_t written_ = 0;
    /// The sums of the events' own weights, and of each new weight.
    double own_sum_ = 0;
    std::vector<double> sums_;
};

}  // namespace

std::optional<ReweightResult> reweight(Card card, const ReweightFiles& files, Precision precision,
                                       Dispatcher& dispatcher, Reporter& reporter) {
    if (card.weights.empty())
        throw InputError("no weight is asked for. Add a table [weights], or --set 'weights.scales=[0.5, 1, 2]'.");
    refuse_to_replace(files.output, {files.events});
    if (std::filesystem::is_other(files.events))
        throw InputError("{}: a pipe cannot be read twice. Give a file.", files.events.string());
    LineReader first(files.events);
    const LheHeader header(first);
    complete_from_header(card, header, files, reporter);
    warn_of_lost_scales(card, header, reporter);
    const Setup setup(std::move(card), files.pdf_folders, reporter);
    const EventWeights weights(setup, files.pdf_folders, precision, dispatcher, reporter);
    dispatcher.define(reweighting_task, [&](const Bytes&) { return std::make_unique<ReweightingTask>(weights); });
    if (!dispatcher.lead(card_text(setup.card, setup.model, CardParts::all))) return std::nullopt;

    ReweightedFile file(files, weights, setup.collider.pdf ? setup.collider.pdf->lhapdf_id() : 0);
    const auto next = [&]() -> std::optional<Bytes> {
        throw_if_interrupted();
        const std::vector<EventWeights::Point> points = file.read_item();
        reporter.progress("reweighting", file.fraction_read());
        return points.empty() ? std::nullopt : std::optional(pack(points));
    };
    const auto take = [&](const Bytes& done) {
        for (std::vector<double>& ratios : unpack<std::vector<std::vector<double>>>(done))
            file.write_event(std::move(ratios));
        return true;
    };
    dispatcher.run({.task = reweighting_task, .description = "", .next = next, .take = take});
    dispatcher.dismiss_others();
    return file.finish();
}

}  // namespace hemera
