// The versions of the stored results, on which their writers and readers must agree.
#pragma once

namespace hemera {

/// The version of the field `report` in a command's JSON, which an LHE file also holds in <hemerarun>.
constexpr int result_version = 1;

/// A table of weights is recognised by a column of this name, which holds the table's version.
constexpr const char* weights_marker = "hemera_weights";
constexpr double weights_version = 1;

/// If a table was made from a list of files, these columns give each row's file, and its entry in that file.
constexpr const char* file_field = "file";
constexpr const char* file_entry_field = "file_entry";

/// The name of the TObjString in which a ROOT file has the record of how its table was made.
constexpr const char* record_object = "hemera_card";

}  // namespace hemera
