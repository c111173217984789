FROM python:3.12-slim

# With --build-arg WEIGHTS=1 the image holds the networks' weights, so no visitor waits for them.
ARG WEIGHTS=""

COPY . /src
RUN pip install --no-cache-dir /src

# Hugging Face Spaces runs a container as user 1000.
RUN useradd --create-home --uid 1000 kseg
USER kseg
WORKDIR /home/kseg

ENV KSEG_WEIGHTS=/home/kseg/weights
RUN if [ -n "$WEIGHTS" ]; then kseg download; fi

# The container's own address is not one that visitors can type.
ENV KSEG_OFF=invitation
# Streamlit's check on uploads needs a cookie, which a frame on another site does not send.
ENV STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION=false

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD ["kseg", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
