typedef struct {
  char tag;
  float3 position;
  long id;
} body;
