#include "Arduino.h"

SerialPort Serial;

unsigned long micros() {
  static unsigned long now = 0;
  return now += 100;
}

int main() {
  setup();
  loop();
  return 0;
}
