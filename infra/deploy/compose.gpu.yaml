# Gives the gpu workers an NVIDIA GPU: docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  gpu:
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
