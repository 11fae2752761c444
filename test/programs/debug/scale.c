int scale(int value) {
  return 100 * value;  // SCALE
}
