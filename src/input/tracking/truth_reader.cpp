#include "input/tracking/truth_reader.hpp"

#include <algorithm>
#include <map>

#include "input/tracking/event_tables.hpp"

namespace hemera {

namespace {

constexpr std::string_view simhit_map = "measurement-simhit-map";
/// These are in the order of preference. ACTS's generated particles lack the secondaries.
constexpr std::string_view particle_kinds = "particles_simulated particles_initial particles";
/// Newer versions of ACTS split a particle's identifier into these parts.
constexpr std::string_view barcode_parts =
    "particle_id_pv particle_id_sv particle_id_part particle_id_gen particle_id_subpart";

/// An identifier of all zeros stands for noise.
using ParticleName = std::array<std::uint64_t, 5>;

NumberTable read_companion(const std::filesystem::path& hits, std::string_view kinds, std::string_view numbers) {
    for (const std::string_view kind : split(kinds)) {
        if (const auto path = companion_of(hits, kind)) {
            return {{*path},
                    column_names(numbers),
                    column_names(fmt::format("hit_id measurement_id particle_id {}", barcode_parts))};
        }
    }
    throw InputError("{}: no file ending in -{}.csv lies beside it. Put the event's truth there, or leave out --truth.",
                     hits.string(), split(kinds).back());
}

std::vector<ParticleName> particle_names(const NumberTable& table) {
    std::vector<ParticleName> names(table.size());
    for (std::size_t part = 0; const auto column : split(table.has("particle_id_pv") ? barcode_parts : "particle_id")) {
        const std::vector<std::uint64_t>& values = table.identifiers(column);
        for (std::size_t row = 0; row < names.size(); ++row) names[row][part] = values[row];
        ++part;
    }
    return names;
}

class TruthReader {
  public:
    TruthReader(const std::filesystem::path& hits, std::span<const std::uint64_t> hit_ids)
        : path_(hits), hit_ids_(hit_ids), truth_{.hits = std::vector<tracker::TrueHit>(hit_ids.size())} {}

    tracker::EventTruth read() && {
        const bool is_acts = path_.filename().string().find("-measurements.csv") != std::string::npos;
        const NumberTable links = read_companion(path_, is_acts ? simhit_map : "truth", "");
        read_particles();
        const std::int64_t listed = std::ssize(truth_.particles);
        is_acts ? follow_simulated_hits(links) : follow_truth(links);
        const auto has_listed_particle = [&](const tracker::TrueHit& hit) {
            return hit.particle >= 0 && hit.particle < listed;
        };
        if (std::ssize(truth_.particles) > listed && std::ranges::none_of(truth_.hits, has_listed_particle)) {
            throw InputError("{}: the file of particles lists none of these. Is it complete, and of this event?",
                             links.path().string());
        }
        if (const auto missing = std::ranges::find(is_listed_, false); missing != is_listed_.end()) {
            throw InputError("{}: hit {} is not listed. List every hit of the event, with the particle 0 for noise.",
                             links.path().string(), hit_ids_[static_cast<std::size_t>(missing - is_listed_.begin())]);
        }
        return std::move(truth_);
    }

  private:
    void read_particles() {
        const NumberTable table = read_companion(path_, particle_kinds, "vx vy vz px py pz q");
        const auto vector = [&](const char* x, const char* y, const char* z) {
            return [x = table.column(x), y = table.column(y), z = table.column(z)](std::size_t row) {
                return tracker::Vector3{x[row], y[row], z[row]};
            };
        };
        const auto vertex = vector("vx", "vy", "vz");
        const auto momentum = vector("px", "py", "pz");
        const NumberColumn charge = table.column("q");
        for (std::size_t row = 0; const ParticleName& name : particle_names(table)) {
            if (!places_.emplace(name, row).second)
                throw InputError("{}: an earlier particle has this identifier. Give each its own.", table.place(row));
            truth_.particles.push_back({.vertex = vertex(row), .momentum = momentum(row), .charge = charge[row]});
            ++row;
        }
    }

    void follow_truth(const NumberTable& table) {
        const std::vector<std::uint64_t>& hits = table.identifiers("hit_id");
        const std::vector<ParticleName> names = particle_names(table);
        for (std::size_t row = 0; row < table.size(); ++row) assign(hits[row], names[row]);
    }

    void follow_simulated_hits(const NumberTable& map) {
        const std::vector<ParticleName> names = particle_names(read_companion(path_, "hits", ""));
        const std::vector<std::uint64_t>& measurements = map.identifiers("measurement_id");
        const std::vector<std::uint64_t>& simulated = map.identifiers("hit_id");
        for (std::size_t row = 0; row < map.size(); ++row) {
            if (simulated[row] >= names.size()) {
                throw InputError("{}: hit_id is {}, but there are only {} simulated hits. Is their file complete?",
                                 map.place(row), simulated[row], names.size());
            }
            assign(measurements[row], names[simulated[row]]);
        }
    }

    /// A hit that several particles made belongs to the first that is listed.
    void assign(std::uint64_t hit_id, const ParticleName& name) {
        const auto found = std::ranges::lower_bound(hit_ids_, hit_id);
        if (found == hit_ids_.end() || *found != hit_id) return;
        const auto row = static_cast<std::size_t>(found - hit_ids_.begin());
        is_listed_[row] = true;
        tracker::TrueHit& hit = truth_.hits[row];
        if (name == ParticleName{} || hit.particle != tracker::TrueHit::noise) return;
        const auto [place, is_new] = places_.emplace(name, truth_.particles.size());
        if (is_new) truth_.particles.emplace_back();
        hit.particle = static_cast<std::int64_t>(place->second);
    }

    const std::filesystem::path& path_;
    std::span<const std::uint64_t> hit_ids_;
    tracker::EventTruth truth_;
    std::map<ParticleName, std::size_t> places_;
    std::vector<bool> is_listed_ = std::vector<bool>(hit_ids_.size());
};

}  // namespace

tracker::EventTruth read_truth(const std::filesystem::path& hits, std::span<const std::uint64_t> hit_ids) {
    return TruthReader(hits, hit_ids).read();
}

std::vector<std::filesystem::path> truth_files_of(const std::filesystem::path& hits) {
    std::vector<std::filesystem::path> files;
    for (const std::string& kind : column_names(fmt::format("truth hits {} {}", simhit_map, particle_kinds))) {
        if (const auto path = companion_of(hits, kind)) files.push_back(*path);
    }
    return files;
}

}  // namespace hemera
