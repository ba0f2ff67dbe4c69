#pragma once

// Each kind of file, made into items for a port. Callers put the file's name before any error.

#include <optional>
#include <string>
#include <string_view>

#include "data/decode/table.h"
#include "data/reading.h"

namespace strop::data {

/// `name` is the file's, for the message on a later file whose rate differs.
Piece piece_of_sound(std::string_view file, const std::string& name, const Reading& reading);

Piece piece_of_image(std::string_view file, const Reading& reading);

Piece piece_of_table(const Table& table, const Reading& reading);

/// Notes the title rows that were skipped, and the options that a table follows.
Table read_table(std::string_view file, const Options& options, Journal& journal);

/// None if no option has anything to do to the array, whose shape is then left unchecked.
std::optional<Piece> changed_array(const Tensor& array, const Reading& reading);

/// The array as it is. Fails unless it holds whole items.
Piece piece_of_array(const Tensor& array, const Port& port);

}  // namespace strop::data
