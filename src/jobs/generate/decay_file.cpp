#include "jobs/generate/decay_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "input/card/card_writer.hpp"
#include "input/card/decay_card.hpp"
#include "io/events/lhe_edit.hpp"
#include "io/streams/gzip.hpp"
#include "jobs/generate/file_beams.hpp"
#include "jobs/generate/file_production.hpp"
#include "jobs/generate/generated_decays.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

namespace {

constexpr const char* decaying_task = "decays";
constexpr std::size_t decayed_per_item = 256;

/// What a first reading of the file finds.
struct FileSurvey {
    FileSurvey(LheSplitter& file, Reporter& reporter) {
        std::map<EventKind, std::uint32_t> numbers;
        while (const std::optional<LhePiece> piece = file.next()) {
            const auto place = [&] { return file.lines().place(piece->line); };
            const LheEventText text = at_place(place(), [&] { return LheEventText(piece->text); });
            const auto [number, is_new] = numbers.try_emplace(EventKind::of(text.event()), kinds.size());
            if (is_new) kinds.emplace_back(number->first, place());
            kind_of_event.push_back(number->second);
            weights.resize(kinds.size());
            weights[number->second] += text.event().weight;
            has_unit_weights = has_unit_weights && std::abs(text.event().weight) == 1;
            digest = split_mix(digest + stable_hash(pack(text.event().weight)));
            for (const Event::Particle& particle : text.event().particles)
                digest = split_mix(digest + stable_hash(pack(particle.pdg, particle.momentum.z)));
            text_digest = split_mix(text_digest + stable_hash(piece->before) + stable_hash(piece->text));
            if (kind_of_event.size() % decayed_per_item != 0) continue;
            throw_if_interrupted();
            reporter.progress("reading", file.lines().fraction_read());
        }
        if (kinds.empty())
            throw InputError("{}: the file holds no event. Is it the right one?", file.lines().path().string());
    }

    std::vector<std::vector<int>> final_states() const {
        std::vector<std::vector<int>> all;
        all.reserve(kinds.size());
        for (const auto& [kind, place] : kinds) all.push_back(kind.outgoing());
        return all;
    }

    /// Each kind of event, with the place of the first, and the sum of the weights of all.
    std::vector<std::pair<EventKind, std::string>> kinds;
    std::vector<double> weights;
    std::vector<std::uint32_t> kind_of_event;
    bool has_unit_weights = true;
    /// A hash of the events' numbers. It enters the seed, so that different files get different decays.
    std::uint64_t digest = 0;
    /// A hash of their text, which tells whether a journal belongs to the file.
    std::uint64_t text_digest = 0;
};

/// How the branching ratios change the events' weights and the cross sections. As in MadSpin, events with less than
/// the greatest ratio are thinned out, so that unweighted events stay so.
class Normalisation {
  public:
    Normalisation(const FileSurvey& survey, const DecayCatalogue& catalogue, const LheProcesses& processes,
                  ItemRandom random)
        : survey_(survey) {
        for (const auto& [kind, place] : survey.kinds) ratios_.push_back(rounded(catalogue.ratio(kind.outgoing())));
        constexpr double accuracy_of_ratios = 1e-3;
        const double greatest = std::ranges::max(ratios_);
        double sum_of_ratios = 0;
        for (const std::uint32_t kind : survey.kind_of_event) {
            is_kept.push_back(random() * greatest * (1 - accuracy_of_ratios) < ratios_[kind]);
            sum_of_ratios += ratios_[kind];
        }
        const auto count = static_cast<double>(is_kept.size());
        const double sum = std::accumulate(survey.weights.begin(), survey.weights.end(), 0.0);
        // The cross section is the mean of the weights or their sum, whichever is nearer to it.
        const double stated = processes.cross_section;
        const bool is_sum = std::abs(sum - stated) < std::abs(sum / count - stated) && !survey.has_unit_weights;
        const bool is_unit = survey.has_unit_weights && std::abs(processes.weighting) == 3;
        weight_factor = is_unit ? 1 : (is_sum ? greatest : sum_of_ratios / count);
        mean_ratio = mean_among([](const EventKind&) { return true; }).value_or(sum_of_ratios / count);
    }

    double ratio_of_process(int number) const {
        return mean_among([&](const EventKind& kind) { return kind.process == number; }).value_or(mean_ratio);
    }

    std::vector<bool> is_kept;
    double weight_factor;
    double mean_ratio;

  private:
    /// A ratio that is 1 but for rounding leaves the weights' text as it is.
    static double rounded(double ratio) { return std::abs(ratio - 1) < 1e-9 ? 1 : ratio; }

    std::optional<double> mean_among(const std::function<bool(const EventKind&)>& is_counted) const {
        double before = 0;
        double after = 0;
        for (std::size_t i = 0; i < ratios_.size(); ++i) {
            if (!is_counted(survey_.kinds[i].first)) continue;
            before += survey_.weights[i];
            after += survey_.weights[i] * ratios_[i];
        }
        return before != 0 ? std::optional(after / before) : std::nullopt;
    }

    const FileSurvey& survey_;
    std::vector<double> ratios_;
};

/// One run of the command. Every rank reads the file for its kinds of event. Only the leader reads it again.
class FileDecayJob {
  public:
    FileDecayJob(Card card, const DecayFiles& files, Machine& machine, Reporter& reporter)
        : card_(std::move(card)),
          files_(files),
          dispatcher_(machine.dispatcher()),
          reporter_(reporter),
          model_(model_of(card_, reporter)),
          first_reading_(files.events),
          processes_(at_place(files.events.string(), [&] { return LheProcesses(header()); })),
          survey_(first_reading_, reporter),
          catalogue_(card_, model_, survey_.final_states(), machine.host(), reporter),
          seed_(split_mix(split_mix(card_.seed) + catalogue_.choice()->seed) + survey_.digest),
          normalisation_(survey_, catalogue_, processes_, {seed_, ItemRandom::Purpose::sharing_out, 0}),
          production_(card_, model_, catalogue_, survey_.kinds, reporter),
          decayer_(catalogue_, card_, model_, production_.classes(),
                   {card_.widths.value_or(Widths::madevent), card_.cuts.value_or(CutSettings()).bwcutoff},
                   ProductionSpins::Helicities::drawn, {header().beams, header().energies}, machine.host()) {
        card_.decays = catalogue_.choice();
        const FileBeams beams(header(), files.events);
        if ((beams.is_polarised() || beams.has_effective_bosons) && !production_.classes().empty())
            throw InputError(
                "{}: the spins of these events depend on their {}, which decay does not follow. Give the decays to "
                "generate, or use the spin mode \"none\".",
                files.events.string(), beams.has_effective_bosons ? "effective bosons (eva)" : "beams' polarisation");
    }

    std::optional<DecayResult> run() {
        dispatcher_.define(decaying_task, [this](const Bytes&) {
            return std::make_unique<HostTask>([this](const Bytes& item) { return decayed(item); });
        });
        const std::string identity = card_text(card_, model_, CardParts::all) +
                                     fmt::format("events = {:016x}\ngzip = {}\n", survey_.text_digest, is_gzipped());
        if (!dispatcher_.lead(identity)) return std::nullopt;
        DecayResult result{.events_read = survey_.kind_of_event.size(),
                           .events = static_cast<std::size_t>(std::ranges::count(normalisation_.is_kept, true)),
                           .branching_ratio = normalisation_.mean_ratio,
                           .cross_section = processes_.cross_section * normalisation_.mean_ratio};
        if (result.events < result.events_read) {
            reporter_.note(fmt::format(
                "The events' branching ratios differ. So that their weights need not, only {} of the {} are kept.",
                result.events, result.events_read));
        }
        run_with_journal(identity, files_.journal, {files_.output}, dispatcher_, reporter_, [&] { write(result); });
        return result;
    }

  private:
    const LheHeader& header() const { return first_reading_.header(); }
    bool is_gzipped() const { return has_gzip_name(files_.output); }

    std::string new_header() const {
        std::string text = processes_.scaled([&](int number) { return normalisation_.ratio_of_process(number); },
                                             normalisation_.weight_factor, normalisation_.mean_ratio);
        add_to_header(text, "hemeradecays", fmt::format("seed = {}\n{}", card_.seed, decay_table_text(*card_.decays)));
        return text;
    }

    /// A work item is its number and its pieces. The result is the overweights, followed by the bytes for the file.
    Bytes decayed(const Bytes& item) const {
        const auto unpacked = unpack<std::pair<std::size_t, std::vector<LhePiece>>>(item);
        const std::vector<LhePiece>& pieces = unpacked.second;
        std::vector<LheEventText> texts;
        std::vector<Event> events;
        std::vector<EventDecayer::Origin> origins;
        origins.reserve(pieces.size());
        for (const LhePiece& piece : pieces)
            origins.push_back(production_.origin_of(events.emplace_back(texts.emplace_back(piece.text).event())));
        ItemRandom random(seed_, ItemRandom::Purpose::decaying, unpacked.first);
        const auto place_of = [&](std::size_t i) { return first_reading_.lines().place(pieces[i].line); };
        const DecayOverweights overweights = decayer_.decay(events, origins, random, place_of);

        std::string text;
        for (std::size_t i = 0; i < events.size(); ++i) {
            const double before = texts[i].event().weight;
            const double factor = normalisation_.weight_factor * (before != 0 ? events[i].weight / before : 1);
            text += pieces[i].before;
            at_place(place_of(i), [&] {
                texts[i].append_changed(text, events[i], factor, header().energies[0] + header().energies[1]);
            });
        }
        return pack(overweights) + (is_gzipped() ? gzip_member_of_numbers(text) : text);
    }

    void write(DecayResult& result) {
        PendingFile output(files_.output);
        const auto write_text = [&](const std::string& text) { output.write(is_gzipped() ? gzip_member(text) : text); };
        write_text(new_header());
        LheSplitter input(files_.events);
        std::size_t items = 0;
        std::size_t read = 0;
        const auto next = [&]() -> std::optional<Bytes> {
            throw_if_interrupted();
            std::vector<LhePiece> pieces;
            for (std::optional<LhePiece> piece; pieces.size() < decayed_per_item && (piece = input.next());) {
                if (normalisation_.is_kept.at(read++)) pieces.push_back(std::move(*piece));
            }
            reporter_.progress("decaying", input.lines().fraction_read());
            return pieces.empty() ? std::nullopt : std::optional(pack(items++, pieces));
        };
        DecayOverweights overweights;
        const auto take = [&](std::string_view done) {
            DecayOverweights own;
            get(done, own);
            overweights += own;
            output.write(done);
            return true;
        };
        dispatcher_.run({.task = decaying_task, .description = "", .next = next, .take = take});
        dispatcher_.dismiss_others();
        write_text(input.ending());
        output.commit();
        result.overweight_events = overweights.events;
        report_overweights(overweights, result.events, reporter_);
    }

    Card card_;
    const DecayFiles& files_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    Model model_;
    LheSplitter first_reading_;
    LheProcesses processes_;
    FileSurvey survey_;
    DecayCatalogue catalogue_;
    std::uint64_t seed_;
    Normalisation normalisation_;
    FileProduction production_;
    EventDecayer decayer_;
};

}  // namespace

std::optional<DecayResult> decay_file(Card card, const DecayFiles& files, Machine& machine, Reporter& reporter) {
    refuse_to_replace(files.output, {files.events});
    const std::string extension = (has_gzip_name(files.output) ? files.output.stem() : files.output).extension();
    if (is_among(extension, ".hepmc .hepmc3 .hdf5 .h5"))
        throw InputError("{}: `decay` writes only LHE. Give a name that ends in .lhe or .lhe.gz.",
                         files.output.string());
    return FileDecayJob(std::move(card), files, machine, reporter).run();
}

}  // namespace hemera
