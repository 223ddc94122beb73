#include "generate/generate.hpp"

#include <fmt/ranges.h>

#include "generate/event_builder.hpp"
#include "generate/grid_file.hpp"
#include "io/lhe_writer.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// No pass of the integration gets this far.
constexpr std::uint32_t labelling_phase = 0xffffffff;
constexpr std::size_t events_per_item = 512;

class Job {
  public:
    Job(const Card& card, const GenerateFiles& files, Device& device, const Dispatcher& dispatcher, Reporter& reporter)
        : setup_(card, files.pdf_folders, device, reporter),
          // The unweighting's own points improve on this.
          goal_{card.seed, card.accuracy.value_or(card.events > 0 ? 0.005 : 0.002), card.events, card.overweight},
          files_(files),
          device_(device),
          dispatcher_(dispatcher),
          reporter_(reporter) {}

    GenerateResult run() {
        // Outputs are opened first, so that a wrong path shows before the work is done.
        std::optional<LheWriter> events_file;
        std::optional<PendingFile> grid_file;
        if (goal_.events > 0) events_file.emplace(files_.events);
        if (files_.save_grid) grid_file.emplace(*files_.save_grid);

        describe_run();
        build_integrands();
        GenerateResult result{setup_.collider.is_decay(), {}, integrate(), goal_.events};
        if (grid_file) grid_file->write(grid_text(integrand_card(), goal_.seed, integrands_, result.integral));
        if (events_file) result.unweighting = write_events(*events_file, result.integral);
        if (grid_file) grid_file->commit();

        for (std::size_t i = 0; i < setup_.classes.size(); ++i) {
            result.parts.push_back({{}, result.integral.parts[i]});
            for (const Subprocess& member : setup_.classes[i])
                result.parts.back().subprocesses.push_back(member.name(setup_.model));
        }
        return result;
    }

  private:
    std::string integrand_card() const { return card_text(setup_.card, setup_.model, CardParts::integrand_only); }

    void describe_run() {
        const Card& card = setup_.card;
        if (card.beams && card.sqrt_s) {
            reporter_.note(fmt::format("Beams: {} at {} GeV{}, scale {}", *card.beams, *card.sqrt_s,
                                       card.pdf ? ", PDF " + *card.pdf : "", setup_.collider.scale.text));
        }
        reporter_.note(
            fmt::format("Process: {} in the model {}, widths {}; {} subprocess(es), {} distinct amplitude(s)",
                        fmt::join(card.processes, "; "), setup_.model.name(), name_of(setup_.widths()),
                        setup_.subprocesses.size(), setup_.classes.size()));
    }

    void build_integrands() {
        std::vector<kernel::Kernel> kernels;
        const auto trace = [&](std::size_t i) {
            auto integrand = std::make_shared<CrossSection>(setup_, setup_.classes[i]);
            return std::pair(integrand, integrand->trace_kernels());
        };
        const auto collect = [&](std::pair<std::shared_ptr<CrossSection>, std::vector<kernel::Kernel>> traced) {
            integrands_.push_back(cross_sections_.emplace_back(traced.first).get());
            std::ranges::move(traced.second, std::back_inserter(kernels));
            reporter_.progress("tracing",
                               static_cast<double>(integrands_.size()) / static_cast<double>(setup_.classes.size()));
        };
        dispatcher_.for_each(setup_.classes.size(), trace, collect);
        reporter_.progress("compiling", 0);
        const Programs programs = device_.load(std::move(kernels));
        const std::ptrdiff_t each = std::ssize(programs) / std::ssize(cross_sections_);
        for (auto first = programs.begin(); const auto& integrand : cross_sections_) {
            integrand->set_programs({first, first + each});
            first += each;
        }
    }

    Integral integrate() {
        if (files_.grid) {
            SavedGrid saved = read_grid(*files_.grid, integrand_card(), integrands_);
            if (saved.seed == goal_.seed && goal_.events > 0) {
                reporter_.note(
                    "The grid was made with this same seed. If that run wrote events, these repeat them: give another "
                    "--seed.");
            }
            if (setup_.card.accuracy &&
                saved.integral.total().error() > goal_.accuracy * std::abs(saved.integral.total().value)) {
                reporter_.note("The grid is less accurate than asked for, and is not integrated again.");
            }
            return std::move(saved.integral);
        }
        Integral integral = setup_.card.regular_grid ? integrate_on_grid(integrands_, setup_.card.points_per_axis,
                                                                         goal_.seed, dispatcher_, reporter_)
                                                     : integrate_with_vegas(integrands_, goal_, dispatcher_, reporter_);
        if (integral.total().value == 0) {
            throw InputError(
                "none of {:.0f} points has a weight: the cuts leave no phase space, or the amplitude "
                "vanishes. Check the cuts and the process.",
                integral.evaluations);
        }
        return integral;
    }

    LheRun describe(const Integral& integral, const UnweightedPoints& points) const {
        std::vector<Estimate> by_process(setup_.card.processes.size());
        for (std::size_t i = 0; i < integral.parts.size(); ++i)
            by_process[setup_.classes[i][0].process] += integral.parts[i];
        const Collider& collider = setup_.collider;
        const double energy = collider.energy.greatest;
        LheRun run{
            HEMERA_VERSION,
            {{"hemeracard", card_text(setup_.card, setup_.model, CardParts::all)}, {"slha", setup_.model.slha()}},
            collider.beams,
            {energy / 2, energy / 2},
            collider.pdf ? collider.pdf->lhapdf_id() : 0,
            std::abs(integral.total().value) * points.summary().greatest_weight,
            {}};
        if (collider.is_decay()) {
            run.energies = {energy, 0};
        } else if (!collider.pdf) {
            const double shift = (std::pow(setup_.model.particle(collider.beams[0]).mass, 2) -
                                  std::pow(setup_.model.particle(collider.beams[1]).mass, 2)) /
                                 (2 * energy);
            run.energies = {energy / 2 + shift, energy / 2 - shift};
        }
        for (const Estimate& estimate : by_process) run.processes.push_back({estimate.value, estimate.error()});
        return run;
    }

    UnweightedPoints::Summary write_events(LheWriter& file, Integral& integral) {
        std::vector<const CrossSection*> parts;
        parts.reserve(cross_sections_.size());
        for (const auto& integrand : cross_sections_) parts.push_back(integrand.get());
        reporter_.progress("compiling", 0);
        const EventBuilder builder(setup_, std::move(parts), device_);
        const fs::path scratch = fs::is_other(files_.events) ? fs::temp_directory_path() : files_.events.parent_path();
        UnweightedPoints points(integrands_, integral, goal_, scratch, dispatcher_, reporter_);
        file.begin(describe(integral, points));

        using Item = std::pair<std::uint32_t, std::vector<UnweightedPoints::Point>>;
        std::uint32_t items = 0;
        double written = 0;
        const double total = std::abs(integral.total().value);
        dispatcher_.stream(
            [&] {
                Item item(items++, points.next(events_per_item));
                return item.second.empty() ? std::nullopt : std::optional(std::move(item));
            },
            [&](const Item& item) {
                return file.encode(
                    builder.build(item.second, total, ItemRandom({goal_.seed, labelling_phase, item.first})));
            },
            [&](const std::string& encoded) {
                file.write(encoded);
                reporter_.progress("writing", (written += events_per_item) / static_cast<double>(goal_.events));
                return true;
            });
        file.finish();
        return points.summary();
    }

    Setup setup_;
    IntegrationGoal goal_;
    const GenerateFiles& files_;
    Device& device_;
    const Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::vector<std::shared_ptr<CrossSection>> cross_sections_;
    Integrands integrands_;
};

}  // namespace

GenerateResult generate(const Card& card, const GenerateFiles& files, Device& device, const Dispatcher& dispatcher,
                        Reporter& reporter) {
    if (card.regular_grid && (card.events > 0 || files.grid || files.save_grid)) {
        throw InputError("{}: the regular grid only integrates. Give --events 0 and no grid file, or use VEGAS.",
                         card.place_of("integration.method"));
    }
    if (card.events > 0 && files.save_grid &&
        fs::weakly_canonical(fs::absolute(*files.save_grid)) == fs::weakly_canonical(fs::absolute(files.events))) {
        throw InputError("the events and the grid would both go to '{}'. Give them different names.",
                         files.events.string());
    }
    return Job(card, files, device, dispatcher, reporter).run();
}

}  // namespace hemera
