// Keeps a deployment's symbol to one chart, across all the terminals on this computer.
#ifndef SACMT5_LOCK_MQH
#define SACMT5_LOCK_MQH

#define SAC_LOCKED "This deployment is running on another chart. Remove it, or change Deployment."

// It is an unshared open file, which the system frees even after a crash.
class CSacLock
{
private:
   int m_file;

public:
   CSacLock(void) : m_file(INVALID_HANDLE) {}
   ~CSacLock(void) { Release(); }

   bool Take(const string key)
   {
      Release();
      if(MQLInfoInteger(MQL_TESTER) != 0)
         return true;  // Each pass has an account of its own.
      m_file = FileOpen("sacmt5\\" + key + ".lock", FILE_WRITE | FILE_BIN | FILE_COMMON);
      return m_file != INVALID_HANDLE;
   }

   void Release(void)
   {
      if(m_file != INVALID_HANDLE)
         FileClose(m_file);
      m_file = INVALID_HANDLE;
   }
};

#endif
