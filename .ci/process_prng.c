/* Wine 8 lacks bcryptprimitives.dll, without which no library in Rust imports. */
unsigned char SystemFunction036(void *data, unsigned long size); /* RtlGenRandom */

__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) {
  return SystemFunction036(data, size);
}
