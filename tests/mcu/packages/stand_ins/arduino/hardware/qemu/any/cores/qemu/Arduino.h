#pragma once

#include <stdint.h>
#include <stdio.h>

struct SerialPort {
  void begin(unsigned long /*baud*/) {}
  void print(const char* text) { fputs(text, stdout); }
  explicit operator bool() const { return true; }
};
extern SerialPort Serial;

unsigned long micros();
void setup();
void loop();
