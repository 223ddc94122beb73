#include "jobs/tracks/simulated_events.hpp"

#include <atomic>

#include "core/support/files.hpp"
#include "core/support/temporaries.hpp"
#include "core/support/thread_team.hpp"
#include "input/tracking/study_sections.hpp"
#include "io/tables/table.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// Writes a table whose rows are numbered from 1 in their first column. Particle 0 stands for noise.
template <class Item, class Cells>
void write_numbered(const fs::path& path, std::string_view columns, const std::vector<Item>& items,
                    const Cells& cells) {
    std::vector<Field> fields;
    for (const std::string_view name : split(columns)) {
        const bool is_whole = name.ends_with("_id") || is_among(name, "module q");
        fields.push_back({.name = std::string(name), .kind = is_whole ? Field::Kind::whole : Field::Kind::real});
    }
    const std::unique_ptr<TableWriter> table = create_table(path, "", fields);
    for (double number = 1; const Item& item : items) {
        std::vector<Cell> row{number++};
        for (const double value : cells(item)) row.emplace_back(value);
        table->write(row);
    }
    table->finish();
}

void write_simulated_event(const fs::path& folder, std::size_t number, const tracker::SimulatedEvent& event) {
    const auto path = [&](std::string_view kind) { return folder / fmt::format("event{:09}-{}.csv", number, kind); };
    write_numbered(path("hits"), "hit_id x y z module", event.hits, [](const tracker::SimulatedHit& hit) {
        return std::array{hit.position[0], hit.position[1], hit.position[2], static_cast<double>(hit.module)};
    });
    write_numbered(path("truth"), "hit_id particle_id", event.hits, [](const tracker::SimulatedHit& hit) {
        return std::array{static_cast<double>(hit.truth.particle + 1)};
    });
    write_numbered(path("particles"), "particle_id vx vy vz px py pz q", event.particles,
                   [](const tracker::TrueParticle& particle) {
                       const auto& [at, momentum, charge] = particle;
                       return std::array{at[0], at[1], at[2], momentum[0], momentum[1], momentum[2], charge};
                   });
}

/// Gives the folder's full name, with links followed.
fs::path checked_event_folder(const fs::path& given) {
    std::error_code error;
    fs::path folder = fs::weakly_canonical(fs::absolute(given, error), error);
    if (!folder.has_filename()) folder = folder.parent_path();
    if (fs::is_directory(folder, error)) remove_leftovers(folder / "");
    if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
        throw InputError("'{}' is there already, and is not an empty folder. Remove it, or name another.",
                         given.string());
    if (!fs::is_directory(folder.parent_path(), error))
        throw InputError("cannot create '{}', since the folder above it is missing. Create that first.",
                         given.string());
    require_writable(fs::exists(folder, error) ? folder / "hits.csv" : folder);
    return folder;
}

}  // namespace

SimulationTotals simulate_events(const TrackerCard& card, const SimulationRequest& request, Reporter& reporter) {
    constexpr std::size_t events_between_reports = 256;
    const tracker::Simulation simulation(card.tracker, simulation_settings_of(card));
    const fs::path folder = checked_event_folder(request.folder);
    // A folder that is there already may be a mount point or someone's working folder, so it is filled and not
    // replaced.
    const bool is_new = !fs::exists(folder);
    const ScratchFolder scratch(is_new ? folder.parent_path() : folder);
    const fs::path unfinished = scratch.path() / "events";
    fs::create_directory(unfinished);
    const ThreadTeam team(request.threads);
    std::atomic<std::uint64_t> particles = 0;
    std::atomic<std::uint64_t> hits = 0;
    for (std::size_t first = 0; first < request.events; first += events_between_reports) {
        reporter.progress("simulating", static_cast<double>(first) / static_cast<double>(request.events));
        team.for_each(std::min(events_between_reports, request.events - first), [&](std::size_t i) {
            const tracker::SimulatedEvent event = simulation.event(request.seed, first + i);
            write_simulated_event(unfinished, first + i, event);
            particles += event.particles.size();
            hits += event.hits.size();
        });
    }
    if (is_new) {
        fs::rename(unfinished, folder);
    } else {
        for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(unfinished), {}))
            fs::rename(file, folder / file.filename());
    }
    return {.particles = particles, .hits = hits};
}

}  // namespace hemera
