// Copies into a gridpack's folder the files that its jobs need from this machine, and writes its scripts.
#pragma once

#include <filesystem>

#include "physics/amplitude/precision.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

/// The places in a gridpack, relative to its folder.
namespace in_gridpack {
constexpr const char* manifest = "gridpack.json";
constexpr const char* card = "card.toml";
constexpr const char* param_card = "param_card.dat";
constexpr const char* grid = "grid.json";
constexpr const char* stored_work = "setup.bin";
/// A gridpack is laid out as an installation, so that its program finds its PDF sets.
constexpr const char* program = "bin/hemera";
constexpr const char* pdfs = "share/hemera/pdf";
}  // namespace in_gridpack

void write_file(const std::filesystem::path& path, std::string_view content);

/// Copies the program, with all its libraries but those of the C library.
void copy_program(const std::filesystem::path& pack);
/// Copies the model's UFO folders, and returns the card's text with their new paths.
std::string copy_models(const Card& card, std::string card_text, const std::filesystem::path& pack);
/// Copies the members that the card uses, and lists their sets' LHAPDF IDs.
void copy_pdfs(const Card& card, const std::vector<std::filesystem::path>& pdf_folders,
               const std::filesystem::path& pack);
/// Writes run.sh and runcmsgrid.sh.
void write_scripts(const std::filesystem::path& pack, Precision precision);

/// Packs the content of a folder with tar, which compresses it as the archive's name says.
void write_archive(const std::filesystem::path& folder, const std::filesystem::path& archive);

}  // namespace hemera
